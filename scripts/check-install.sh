#!/usr/bin/env bash
# Installs the package outside the checkout, from a tarball and from a git URL, and uses each as a new user would.
# The git URL gives what is committed.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server" 2>/dev/null; rm -rf "$work"' EXIT
unset "${!OS_@}" "${!BRAZIER_@}" "${!npm_config_local_prefix@}"
# Where SQLite's binding has to be compiled, this saves minutes.
export CFLAGS=-O0 CXXFLAGS=-O0 JOBS=max

fetch() {
  node -e 'fetch(process.argv[1]).then(async (reply) => { console.log(await reply.text()); process.exitCode = reply.ok ? 0 : 1; })' "$1"
}

use() {
  local prefix=$1 brazier=$1/bin/brazier url script
  export BRAZIER_STATE=$prefix/state.db OS_CLOUD=sandbox
  "$brazier" up demo -t "$prefix/lib/node_modules/brazier/examples/server-with-volume.yaml" 2>&1 | grep '\[demo\] CREATE_COMPLETE'
  "$brazier" down demo --yes 2>&1 | grep '\[demo\] DELETE_COMPLETE'

  "$brazier" serve --listen 127.0.0.1:0 >/dev/null 2>"$prefix/server.log" &
  server=$!
  until url=$(grep -oP 'is listening on \K[^ ]*\d' "$prefix/server.log"); do
    kill -0 "$server" || { cat "$prefix/server.log"; return 1; }
    sleep 0.2
  done
  script=$(fetch "$url/dashboard/" | grep -oP '<script[^>]* src="\K[^"]+')
  fetch "$(node -p 'new URL(process.argv[1], process.argv[2]).href' "$script" "$url/dashboard/")" >"$prefix/main.js"
  grep -q Brazier "$prefix/main.js"
  kill "$server" && wait "$server"
  server=

  (cd "$prefix/lib" && node --input-type=module -e "import { openStacks } from 'brazier'; await (await openStacks()).close();")
  echo "The $(basename "$prefix") install runs a stack, serves the dashboard and loads as a library."
}

install=(npm install --global --engine-strict --no-audit --no-fund --allow-scripts=better-sqlite3)
(cd "$root" && npm pack --silent --pack-destination "$work" >/dev/null)
cd "$work"
"${install[@]}" --prefix "$work/tarball" ./brazier-*.tgz
use "$work/tarball"
"${install[@]}" --prefix "$work/git" --install-links "git+file://$root"
use "$work/git"
