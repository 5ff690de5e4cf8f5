import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Where a guest finds Brazier. QEMU forwards this address, and no other, to a loopback port. */
export const FORWARDED = '10.0.2.100:8000';

export interface Guest {
  readonly id: string;
  readonly name: string;
  readonly userData: Buffer;
}

/** Boots the image in `imageFolder` under emulation, with a NoCloud seed. Its console goes to `folder/console.log`. */
export function boot(imageFolder: string, folder: string, { id, name, userData }: Guest, port: number): ChildProcess {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'user-data'), userData);
  writeFileSync(join(folder, 'meta-data'), JSON.stringify({ 'instance-id': id, 'local-hostname': name }));
  execFileSync('genisoimage', '-quiet -V cidata -J -r -o seed.iso user-data meta-data'.split(' '), { cwd: folder });
  const options = [
    ['-accel', 'tcg', '-m', '768', '-nodefaults', '-no-reboot', '-display', 'none', '-serial', 'file:console.log'],
    ['-kernel', join(imageFolder, 'vmlinuz'), '-initrd', join(imageFolder, 'initrd')],
    ['-append', 'root=/dev/vda rw console=ttyS0 quiet mitigations=off systemd.default_timeout_start_sec=900'],
    ['-drive', `file=${join(imageFolder, 'root.img')},format=raw,if=virtio,snapshot=on`],
    ['-drive', 'file=seed.iso,format=raw,if=virtio,readonly=on'],
    ['-netdev', `user,id=net,restrict=on,ipv6=off,guestfwd=tcp:${FORWARDED}-cmd:nc -N 127.0.0.1 ${port}`],
    ['-device', 'virtio-net-pci,netdev=net,romfile=', '-device', 'virtio-rng-pci'],
  ];
  return spawn('qemu-system-x86_64', options.flat(), { cwd: folder, stdio: ['ignore', 'inherit', 'inherit'] });
}
