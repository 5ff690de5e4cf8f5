#!/usr/bin/env bash
# Runs the README's sh blocks as they are written. Commands that need a cloud of your own are in console blocks.
set -euo pipefail
cd "$(dirname "$0")/.."

commands=$(awk '/^```/ { inside = $0 == "```sh"; next } inside' README.md)
grep -q 'npm test' <<<"$commands" || { echo 'The README has no test command.' >&2; exit 1; }
bash -xeuo pipefail -c "${commands// && /$'\n'}"
