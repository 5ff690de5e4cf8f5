#!/bin/bash
# Checks `generate` and `recover` on the lab (tools/lab, with Octavia and Designate), in a project of its own. The project
# is built with the `openstack` command, generated, imported, changed, recovered after its state is deleted, and emptied.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
eval "$("$root/tools/lab/lab" env)"
work=$(mktemp -d)
name=discovery-$RANDOM
cd "$work"

step() { printf '\n== %s\n' "$*"; }
fail() { echo "FAILED: $*" >&2; exit 1; }
brazier() { node "$root/dist/brazier.js" --state "$work/state/state.db" "$@"; }

# Runs the `openstack` commands on standard input in one process, because starting one takes seconds.
commands() {
  /usr/bin/python3 -c '
import shlex, sys
from openstackclient.shell import OpenStackShell
for line in sys.stdin.read().splitlines():
    if OpenStackShell().run(shlex.split(line)):
        sys.exit("failed: openstack " + line)'
}

# The ids of the project's objects.
inventory() {
  printf '%s -f value -c ID\n' 'server list' 'volume list' 'network list --internal' 'router list' 'port list' \
    'floating ip list' 'security group rule list' 'server group list' | cat - <(printf '%s -f value -c id\n' \
    'loadbalancer list' 'zone list') | commands | sort
}

# Fails unless the stack is as its template says, and the cloud as the stack says.
expect_settled() {
  brazier plan shop -t stack.yaml --detailed-exitcode || fail 'the plan is not empty'
  brazier drift shop || fail 'there is drift'
}

OS_CLOUD=lab-admin commands > /dev/null <<END
project create $name
user create --project $name --password $LAB_PASSWORD $name
role add --project $name --user $name member
END
unset OS_CLOUD
export OS_AUTH_URL=$LAB_AUTH_URL OS_USERNAME=$name OS_PASSWORD=$LAB_PASSWORD OS_PROJECT_NAME=$name
export OS_USER_DOMAIN_NAME=Default OS_PROJECT_DOMAIN_NAME=Default OS_REGION_NAME=RegionOne
echo "The project and its user are $name, and the files are in $work. A failed check leaves them there."
commands <<< 'security group list' > /dev/null
inventory > empty

step 'Build by hand'
commands > /dev/null <<END
network create front --description 'For the web tier'
network create back
subnet create front --network front --subnet-range 10.1.0.0/24 --dns-nameserver 192.0.2.53
subnet create back --network back --subnet-range 10.2.0.0/24 --gateway none --allocation-pool start=10.2.0.10,end=10.2.0.99
router create edge
router set edge --external-gateway public
router add subnet edge front
router set edge --route destination=10.9.0.0/24,gateway=10.1.0.200
security group create web
security group create db --description 'The database'
security group rule create web --protocol tcp --dst-port 80
security group rule create web --protocol icmp
security group rule create web --protocol tcp --dst-port 9000 --remote-group db
security group rule create db --protocol tcp --dst-port 5432 --remote-group web
security group rule create default --protocol tcp --dst-port 22
port create web --network front --security-group web --fixed-ip ip-address=10.1.0.10
port create db --network back --security-group db --fixed-ip ip-address=10.2.0.5
volume create db-root --size 1 --image cirros
volume create db-data --size 1 --property role=data
server create web --wait --image cirros --flavor m1.tiny --port web --property tier=web
server create worker --wait --image cirros --flavor m1.tiny --network back --security-group db
server create db --wait --volume db-root --flavor m1.small --port db
server add volume db db-data
floating ip create public --port web
loadbalancer create --wait --name shop --vip-subnet-id front
loadbalancer listener create --wait shop --name http --protocol HTTP --protocol-port 80
loadbalancer pool create --wait --name webs --listener http --protocol HTTP --lb-algorithm ROUND_ROBIN
loadbalancer member create --wait webs --address 10.1.0.10 --protocol-port 80 --subnet-id front
loadbalancer healthmonitor create --wait webs --type HTTP --delay 5 --timeout 3 --max-retries 2
zone create $name.example. --email dns@example.org
recordset create $name.example. www --type A --record 192.0.2.80
END
inventory > built

step 'Generate and import'
brazier generate -o .
brazier up shop -t stack.yaml -e imports.yaml
inventory | diff built - || fail 'importing created or deleted something'
expect_settled

step 'Change'
sed -i 's/tier: web/tier: front/; s/delay: 5/delay: 7/; s/default: m1.tiny/default: m1.medium/' stack.yaml
brazier up shop -t stack.yaml --yes
[ "$(commands <<< 'server show web -f value -c flavor' | cut -d ' ' -f 1)" = m1.medium ] || fail 'web was not resized'
expect_settled

step 'Delete the state, and recover'
rm -r state
brazier recover shop -t stack.yaml --yes
inventory | diff built - || fail 'recovering created or deleted something'
expect_settled

step 'Delete'
brazier down shop --yes
inventory | diff empty - || fail 'the project is not empty'

default_group=$(commands <<< 'security group show default -f value -c id')
unset OS_AUTH_URL OS_USERNAME OS_PASSWORD OS_PROJECT_NAME
OS_CLOUD=lab-admin commands <<END
security group delete $default_group
user delete $name
project delete $name
END
rm -r "$work"
step Passed
