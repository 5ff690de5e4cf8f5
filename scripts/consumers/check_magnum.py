#!/usr/bin/python3
"""Takes a Kubernetes cluster through its life with Magnum's conductor and Heat driver, which run in this process.

Magnum's code and templates are Debian's, unchanged. No guest runs on the lab, so this script answers the deployments.
"""
import http.server
import threading
import uuid

import magnum.conf
import openstack
from heatclient.client import Client
from magnum import objects
from magnum.common import clients, context, rpc
from magnum.conductor.handlers import cluster_conductor
from magnum.db.sqlalchemy import api as database, models
from magnum.drivers.common import driver

from lab import Lab, check, until


class Discovery(http.server.BaseHTTPRequestHandler):
    """Takes the place of etcd's public discovery service, which Magnum asks for a URL to give to the guests."""

    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'http://discovery.invalid/cluster')

    def log_message(self, *_):
        pass


def configure():
    discovery = http.server.HTTPServer(('127.0.0.1', 0), Discovery)
    threading.Thread(target=discovery.serve_forever, daemon=True).start()
    (lab.folder / 'magnum.conf').write_text(f'''
[DEFAULT]
transport_url = fake://
[database]
connection = sqlite:///{lab.folder}/magnum.db
[oslo_policy]
policy_file = {lab.folder}/policy.yaml
[certificates]
cert_manager_type = x509keypair
[cinder_client]
region_name = RegionOne
[cluster]
etcd_discovery_service_endpoint_format = http://127.0.0.1:{discovery.server_port}/new?size=%(size)d
temp_cache_dir = {lab.folder}/certificates
[keystone_authtoken]
www_authenticate_uri = {lab.auth_url}
[keystone_auth]
auth_type = password
auth_url = {lab.auth_url}
username = orchestrator
password = {lab.password}
project_name = service
user_domain_id = default
project_domain_id = default
[trust]
trustee_domain_name = heat
trustee_domain_admin_name = stack_domain_admin
trustee_domain_admin_password = {lab.password}
'''.lstrip())
    (lab.folder / 'policy.yaml').write_text('{}')
    magnum.conf.CONF(['--config-file', str(lab.folder / 'magnum.conf')], project='magnum')
    rpc.init(magnum.conf.CONF)
    models.Base.metadata.create_all(database.get_engine())

    # These two services are not in the lab's catalog.
    elsewhere = {'orchestration': lab.heat_url, 'container-infra': 'http://magnum.invalid/v1'}
    from_catalog = clients.OpenStackClients.url_for
    clients.OpenStackClients.url_for = lambda self, **wanted: elsewhere.get(wanted['service_type']) or from_catalog(self, **wanted)


def request_context():
    access = lab.cloud.session.auth.get_access(lab.cloud.session)
    return context.RequestContext(
        auth_token=access.auth_token, auth_token_info=access._data, auth_url=lab.auth_url, roles=access.role_names,
        user_name=lab.name, user_id=access.user_id, project_id=access.project_id, domain_id='default')


def cluster_template(kube_tag):
    template = objects.ClusterTemplate(
        caller, uuid=str(uuid.uuid4()), name=kube_tag, project_id=caller.project_id, user_id=caller.user_id,
        coe='kubernetes', server_type='vm', cluster_distro='fedora-coreos', image_id='fedora', flavor_id='m1.tiny',
        master_flavor_id='m1.tiny', external_network_id='public', network_driver='flannel', dns_nameserver='192.0.2.53',
        docker_storage_driver='overlay2', labels={'kube_tag': kube_tag}, tls_disabled=False, registry_enabled=False,
        master_lb_enabled=False, floating_ip_enabled=True, public=False, hidden=False)
    template.create()
    return template


def answer_deployments():
    """Signals as a node's agent does: as the Keystone user that the deployment's inputs name."""
    for deployment in lab.heat.software_deployments.list():
        if deployment.status != 'IN_PROGRESS' or deployment.config_id in answered:
            continue
        inputs = {each['name']: each['value'] for each in lab.heat.software_configs.get(deployment.config_id).inputs}
        user = {key: inputs[f'deploy_{key}'] for key in ('auth_url', 'user_id', 'password', 'project_id')}
        session = openstack.connection.Connection(auth=user).session
        Client('1', f"{lab.url}/v1/{user['project_id']}", session=session).resources.signal(
            inputs['deploy_stack_id'], inputs['deploy_resource_name'], {'deploy_status_code': 0})
        answered[deployment.config_id] = inputs


def minion_ids():
    """The group's `refs_map` output, from which Kubernetes' autoscaler learns which server each member is."""
    group = lab.heat.resources.get(cluster.stack_id, 'kube_minions').physical_resource_id
    return {each['output_key']: each['output_value'] for each in lab.heat.stacks.get(group).outputs}['refs_map']


def settles_as(status):
    def poll():
        answer_deployments()
        cluster.refresh()
        driver.Driver.get_driver_for_cluster(caller, cluster).update_cluster_status(caller, cluster)
        return not cluster.status.endswith('IN_PROGRESS')

    until(poll, 1200)
    reasons = [group.status_reason for group in cluster.nodegroups if group.status.endswith('FAILED')]
    check(f'Magnum sees {status}', (cluster.status, reasons), (status, []))


def delete_trustee():
    for user in lab.admin.identity.users(name=f'{cluster.uuid}_{lab.project.id}'):
        lab.admin.identity.delete_user(user)


def worker_servers():
    return {server.id for server in lab.cloud.compute.servers() if '-node-' in server.name}


with Lab() as lab:
    configure()
    caller, conductor, answered = request_context(), cluster_conductor.Handler(), {}
    template = cluster_template('v1.23.3')
    cluster = objects.Cluster(
        caller, uuid=str(uuid.uuid4()), name='kube', project_id=caller.project_id, user_id=caller.user_id, keypair=None,
        cluster_template_id=template.uuid, labels=template.labels, flavor_id='m1.tiny', master_flavor_id='m1.tiny',
        docker_volume_size=None, create_timeout=20, floating_ip_enabled=True, master_lb_enabled=False)

    lab.callback(delete_trustee)
    conductor.cluster_create(caller, cluster, 1, 1, 20)
    settles_as('CREATE_COMPLETE')
    check('the cluster has its API address', cluster.api_address.startswith('https://198.18.'), True)

    conductor.cluster_resize(caller, cluster, 3, None, cluster.default_ng_worker)
    settles_as('UPDATE_COMPLETE')
    minions = minion_ids()
    check('scaling gives three nodes, by index', (sorted(minions), set(minions.values())), (['0', '1', '2'], worker_servers()))
    check('Magnum has their addresses', len(set(cluster.default_ng_worker.node_addresses)), 3)

    conductor.cluster_resize(caller, cluster, 2, [minions['1']], cluster.default_ng_worker)
    settles_as('UPDATE_COMPLETE')
    check('the chosen node is removed', worker_servers(), {minions['0'], minions['2']})

    earlier = set(answered)
    conductor.cluster_upgrade(caller, cluster, cluster_template('v1.24.1'), 1, cluster.default_ng_worker)
    settles_as('UPDATE_COMPLETE')
    upgraded = {inputs['deploy_server_id'] for config, inputs in answered.items()
                if config not in earlier and inputs.get('kube_tag_input') == 'v1.24.1'}
    check('every server is upgraded in place', upgraded, {server.id for server in lab.cloud.compute.servers()})
    check('and no node is replaced', worker_servers(), {minions['0'], minions['2']})

    conductor.cluster_delete(caller, cluster.uuid)
    settles_as('DELETE_COMPLETE')
    network = lab.cloud.network
    left = [*lab.cloud.compute.servers(), *network.ips(), *network.routers(), *network.networks(project_id=lab.project.id)]
    check('nothing is left', left, [])
