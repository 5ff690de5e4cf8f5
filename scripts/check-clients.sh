#!/usr/bin/env bash
# Creates, changes and deletes a stack with Heat's real clients, against personal mode with the sandbox.
# Needs a built dist/ (or, as its argument, another build of brazier.js) and
# Debian's python3-openstackclient, python3-heatclient and python3-openstacksdk.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
command=$(realpath "${1:-$root/dist/brazier.js}")
work=$(mktemp -d)
cd "$work"
unset "${!OS_@}" "${!BRAZIER_@}" http_proxy HTTP_PROXY

node "$command" serve --os-cloud sandbox --state state.db --listen 127.0.0.1:0 >clouds.yaml 2>server.log &
server=$!
finish() {
  local status=$?
  kill "$server" 2>/dev/null && wait "$server" || true
  [ "$status" = 0 ] || tail -n 30 server.log >&2
  rm -rf "$work"
}
trap finish EXIT

until grep -q 'is listening' server.log; do
  kill -0 "$server"
  sleep 0.1
done
export OS_CLOUD=brazier

cat >disk.yaml <<'YAML'
heat_template_version: 2021-04-16
parameters:
  server: {type: string}
resources:
  volume: {type: OS::Cinder::Volume, properties: {size: 1}}
  attachment:
    type: OS::Cinder::VolumeAttachment
    properties: {instance_uuid: {get_param: server}, volume_id: {get_resource: volume}}
YAML
cat >stack.yaml <<'YAML'
heat_template_version: 2021-04-16
parameters:
  name: {type: string}
  flavor: {type: string, default: m1.tiny}
resources:
  server:
    type: OS::Nova::Server
    properties:
      name: {get_param: name}
      image: cirros
      flavor: {get_param: flavor}
      networks: [{network: private}]
      user_data_format: RAW
      user_data: {get_file: boot.sh}
  disk: {type: disk.yaml, properties: {server: {get_resource: server}}}
outputs:
  name: {value: {get_attr: [server, name]}}
YAML
echo 'echo hello' >boot.sh
echo 'parameters: {name: first}' >env.yaml

# expect TEXT ARGUMENTS...: `openstack ARGUMENTS` succeeds, and what it prints holds TEXT.
expect() {
  local wanted=$1 output
  shift
  output=$(openstack "$@")
  [[ $output == *"$wanted"* ]] || { printf 'openstack %s: no "%s" in:\n%s\n' "$*" "$wanted" "$output" >&2; exit 1; }
  echo "ok: openstack $*"
}

expect CommaDelimitedList orchestration resource type show OS::Nova::Server --template-type cfn
expect m1.tiny orchestration template validate -t stack.yaml
expect attachment stack create --dry-run -t stack.yaml -e env.yaml web
expect CREATE_COMPLETE stack create --wait --poll 1 -t stack.yaml -e env.yaml --tags demo web
expect 'first ACTIVE' server list -f value -c Name -c Status
expect web stack list --tags demo
expect OS::Cinder::VolumeAttachment stack resource list --nested-depth 1 web
expect ACTIVE stack resource show web server
expect server stack update --dry-run --existing --parameter name=second -f value -c updated web
expect UPDATE_COMPLETE stack update --wait --existing --parameter name=second web
expect second stack output show web name
expect SUSPEND_COMPLETE stack suspend --wait web
expect RESUME_COMPLETE stack resume --wait web
expect CHECK_COMPLETE stack check --wait web
expect 'web.disk.volume' stack event list --nested-depth 1 web
expect '' stack delete --yes --wait web

/usr/bin/python3 "$root/scripts/check-clients.py"

kill "$server"
wait "$server"
echo 'ok: the server stopped cleanly'
