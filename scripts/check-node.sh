#!/usr/bin/env bash
# Runs the README's first command and the tests on another major version of Node, which micromamba takes from
# conda-forge. It works on a copy of the project, because SQLite's binding is compiled for one version.
# usage: check-node.sh VERSION [VITEST ARGUMENTS...]
set -euo pipefail
cd "$(dirname "$0")/.."
version=$1
shift

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
micromamba create --yes --quiet --prefix "$scratch/node" --channel conda-forge "nodejs=$version"
mkdir "$scratch/project"
git ls-files --cached --others --exclude-standard -z | tar --null --files-from - --ignore-failed-read -c | tar -x -C "$scratch/project"

cd "$scratch/project"
export PATH=$scratch/node/bin:$PATH XDG_STATE_HOME=$scratch/state
# Where the binding has to be compiled, it is against this Node's headers, and without slow optimisation.
export npm_config_nodedir=$scratch/node CFLAGS=-O1 JOBS=max
[[ $(node --version) == v$version.* ]]
bash -xeuo pipefail -c "$(awk '/^```sh/ { getline; gsub(/ && /, "\n"); print; exit }' README.md)"
npm test -- "$@"
