#!/usr/bin/env bash
# Builds a small Debian guest with cloud-init and Heat's agents in the given folder: vmlinuz, initrd and root.img.
# The downloaded system is kept there, so a second run only copies the overlay again. It needs root.
set -euo pipefail
out=$1
overlay=$(dirname "$(realpath "$0")")/overlay
root=$out/root
packages=systemd-sysv,udev,sudo,curl,cloud-init,heat-cfntools,python3-os-collect-config,linux-image-cloud-amd64,tiny-initramfs

tools=(mmdebstrap qemu-system-x86 genisoimage netcat-openbsd e2fsprogs systemd)
dpkg -s "${tools[@]}" >/dev/null 2>&1 ||
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${tools[@]}"

mkdir -p "$out"
if [ "$(cat "$out/packages" 2>/dev/null)" != "$packages" ]; then
  rm -rf --one-file-system "$root"
  mmdebstrap --quiet --variant=apt --include="$packages" \
    --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
    --dpkgopt='path-exclude=/usr/lib/locale/*_*' --dpkgopt='force-unsafe-io' \
    bookworm "$root" http://deb.debian.org/debian
  kernel=$(basename "$root"/lib/modules/*)
  chroot "$root" mktirfs -o /boot/initrd.guest -m no -M no --include-modules=virtio_pci,virtio_blk "$kernel"
  echo "$packages" >"$out/packages"
fi

cp -r "$overlay/." "$root/"
systemctl --root "$root" --quiet enable systemd-networkd.service deployment-agent.service
systemctl --root "$root" --quiet mask systemd-networkd-wait-online.service serial-getty@ttyS0.service \
  apt-daily.timer apt-daily-upgrade.timer
: >"$root/etc/resolv.conf"
cp "$root"/boot/vmlinuz-* "$out/vmlinuz"
cp "$root/boot/initrd.guest" "$out/initrd"
rm -f "$out/root.img"
mke2fs -q -t ext4 -d "$root" "$out/root.img" 2G
