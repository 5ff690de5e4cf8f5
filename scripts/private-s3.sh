#!/bin/sh
# Runs a throw-away S3 server (SeaweedFS) on loopback, for tests. It has one bucket, brazier-test.
#
#   export BRAZIER_TEST_S3="$(scripts/private-s3.sh start)"
#   scripts/private-s3.sh stop
#
# The program weed must be on the PATH; conda-forge has it as seaweedfs. BRAZIER_S3_DIR chooses the folder.
set -eu

dir=${BRAZIER_S3_DIR:-${TMPDIR:-/tmp}/brazier-s3-$(id -u)}
# test/support/bucket.ts has the same.
export AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=made-up-secret

free_ports() {
  node -e 'const servers = Array.from({ length: 8 }, () => net.createServer().listen(0, "127.0.0.1"));
    Promise.all(servers.map((s) => events.once(s, "listening"))).then(() => {
      console.log(servers.map((s) => s.address().port).join(" "));
      process.exit();
    })'
}

put() {
  curl --silent --fail --max-time 20 --output /dev/null --request PUT --data '' --aws-sigv4 aws:amz:us-east-1:s3 \
    --user "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" "$(cat "$dir/url")/$1"
}

start() {
  command -v weed >/dev/null || { echo "weed is not installed (micromamba install -c conda-forge seaweedfs)" >&2; exit 1; }
  mkdir -p "$dir/data"
  # shellcheck disable=SC2046
  set -- $(free_ports)
  weed server -ip=127.0.0.1 -ip.bind=127.0.0.1 -dir="$dir/data" -master.telemetry=false -master.volumeSizeLimitMB=64 \
    -volume.max=100 -master.port="$1" -master.port.grpc="$2" -volume.port="$3" -volume.port.grpc="$4" \
    -filer.port="$5" -filer.port.grpc="$6" -s3 -s3.port="$7" -s3.port.grpc="$8" -s3.port.iceberg=0 >"$dir/log" 2>&1 &
  echo $! >"$dir/pid"
  echo "http://127.0.0.1:$7" >"$dir/url"
  for _ in $(seq 120); do
    put brazier-test || true
    if put brazier-test/ready; then return; fi
    sleep 1
  done
  tail "$dir/log" >&2
  exit 1
}

case ${1:-} in
  start)
    [ -f "$dir/pid" ] || start
    cat "$dir/url"
    ;;
  stop)
    if [ -f "$dir/pid" ]; then kill -9 "$(cat "$dir/pid")" || true; fi
    rm -rf "$dir/data" "$dir/log" "$dir/url" "$dir/pid"
    [ ! -d "$dir" ] || rmdir "$dir"
    ;;
  *)
    echo "usage: $0 start | stop" >&2
    exit 2
    ;;
esac
