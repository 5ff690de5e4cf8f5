#!/bin/sh
# Runs a throw-away PostgreSQL cluster on loopback, for tests.
#
#   export BRAZIER_TEST_POSTGRES="$(scripts/private-postgres.sh start)"
#   scripts/private-postgres.sh stop
#
# restart and crash (an immediate shutdown, then a start) keep the data; stop removes it.
# BRAZIER_POSTGRES_DIR and BRAZIER_POSTGRES_PORT choose the folder and the port; the default is a free port.
set -eu

dir=${BRAZIER_POSTGRES_DIR:-${TMPDIR:-/tmp}/brazier-postgres-$(id -u)}
initdb=$(command -v initdb || ls /usr/lib/postgresql/*/bin/initdb 2>/dev/null | sort -V | tail -n 1)
[ -n "$initdb" ] || { echo "PostgreSQL is not installed (on Debian: apt-get install postgresql)" >&2; exit 1; }
bin=$(dirname "$initdb")

# PostgreSQL refuses to run as root.
as_owner() {
  if [ "$(id -u)" = 0 ]; then (cd / && runuser -u postgres -- "$@"); else "$@"; fi
}

control() {
  as_owner "$bin/pg_ctl" --pgdata "$dir/data" --log "$dir/log" --wait --silent "$@" >&2
}

free_port() {
  node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(`${s.address().port}`); s.close(); })'
}

create() {
  mkdir -p "$dir"
  chmod 700 "$dir"
  port=${BRAZIER_POSTGRES_PORT:-$(free_port)}
  password=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
  echo "$password" >"$dir/password"
  [ "$(id -u)" != 0 ] || chown -R postgres "$dir"
  as_owner "$bin/initdb" --pgdata "$dir/data" --username brazier --pwfile "$dir/password" --auth scram-sha-256 \
    --encoding UTF8 --no-locale --no-sync >/dev/null
  cat >>"$dir/data/postgresql.conf" <<SETTINGS
listen_addresses = '127.0.0.1'
port = $port
unix_socket_directories = ''
max_connections = 200
SETTINGS
  echo "postgres://brazier:$password@127.0.0.1:$port/postgres" >"$dir/url"
}

case ${1:-} in
  start)
    [ -f "$dir/url" ] || create
    control status >/dev/null 2>&1 || control start
    cat "$dir/url"
    ;;
  url) cat "$dir/url" ;;
  restart) control restart --mode fast ;;
  crash) control restart --mode immediate ;;
  stop)
    if [ -f "$dir/data/postmaster.pid" ]; then control stop --mode immediate; fi
    rm -rf "$dir/data" "$dir/log" "$dir/url" "$dir/password"
    [ ! -d "$dir" ] || rmdir "$dir"
    ;;
  *)
    echo "usage: $0 start | url | restart | crash | stop" >&2
    exit 2
    ;;
esac
