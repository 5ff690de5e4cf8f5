#!/usr/bin/env bash
# Runs the command line and a server through PgBouncer in transaction mode, as docs/scaling-out.md describes.
# It needs root, PostgreSQL, PgBouncer, curl and a build in dist/.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
export BRAZIER_POSTGRES_DIR=$scratch-postgres
trap 'kill $(jobs -p) 2>/dev/null || true; wait; scripts/private-postgres.sh stop; rm -rf "$scratch"' EXIT

free_port() {
  node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(`${s.address().port}`); s.close(); })'
}

direct=$(scripts/private-postgres.sh start)
[[ $direct =~ ^postgres://brazier:(.*)@127.0.0.1:([0-9]+)/ ]]
password=${BASH_REMATCH[1]} port=$(free_port)
echo "\"brazier\" \"$password\"" >"$scratch/users"
cat >"$scratch/pgbouncer.ini" <<SETTINGS
[databases]
postgres = host=127.0.0.1 port=${BASH_REMATCH[2]}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $port
unix_socket_dir =
auth_type = scram-sha-256
auth_file = $scratch/users
pool_mode = transaction
default_pool_size = 3
SETTINGS
chown -R postgres "$scratch"
pgbouncer --quiet --user postgres "$scratch/pgbouncer.ini" &

BRAZIER_KEY=$(head -c 32 /dev/urandom | base64)
export BRAZIER_KEY BRAZIER_STATE=postgres://brazier:$password@127.0.0.1:$port/postgres
export BRAZIER_SECRET=a-secret-for-this-check XDG_STATE_HOME=$scratch OS_CLOUD=sandbox
listen=127.0.0.1:$(free_port)
template=examples/server-with-volume.yaml

dist/brazier.js up web -t $template >/dev/null
echo 'The command line works through PgBouncer.'

refusal=$(timeout 60 dist/brazier.js serve --listen "$listen" 2>&1 || true)
grep -F 'the setting "queue"' <<<"$refusal"

BRAZIER_QUEUE=$direct BRAZIER_LOG_LEVEL=warn dist/brazier.js serve --listen "$listen" >/dev/null &
curl --silent --fail --retry 60 --retry-delay 1 --retry-connrefused --output /dev/null "http://$listen/ready"
dist/brazier.js up web -t $template --parameter image=fedora --yes --server "http://$listen" >/dev/null
dist/brazier.js down web --yes --server "http://$listen"
kill $!
wait $!
echo 'A server works through PgBouncer, with its queue on a direct connection.'
