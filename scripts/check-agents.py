#!/usr/bin/python3
"""Runs Debian's guest agents, unchanged, against `brazier serve` on the sandbox, and against `up --signal-url`.

Needs a built dist/ (or BRAZIER, a command), curl, python3-os-collect-config and heat-cfntools, and root, because
cfn-signal writes to /var/log. Left to their defaults the agents ask a cloud's metadata address, so every run names one
collector or gives an id.
"""
import concurrent.futures
import contextlib
import json
import os
import pathlib
import shlex
import socket
import subprocess
import tempfile
import time

import requests
from boto.cloudformation import CloudFormationConnection
from boto.regioninfo import RegionInfo
from heatclient.client import Client
from keystoneauth1 import loading, session

ROOT = pathlib.Path(__file__).resolve().parent.parent
BRAZIER = shlex.split(os.environ.get('BRAZIER', f'node {ROOT}/dist/brazier.js'))
for variable in [name for name in os.environ if name.startswith(('OS_', 'BRAZIER_')) or name.lower().endswith('_proxy')]:
    del os.environ[variable]


def free_port():
    with socket.create_server(('127.0.0.1', 0)) as probe:
        return probe.getsockname()[1]


def until(probe):
    for _ in range(1200):
        with contextlib.suppress(requests.ConnectionError, json.JSONDecodeError):
            if found := probe():
                return found
        time.sleep(0.1)
    raise TimeoutError(f'line {probe.__code__.co_firstlineno} never came true')


def check(what, actual, expected):
    assert actual == expected, f'{what}: {actual!r} is not {expected!r}'
    print('ok:', what, flush=True)


def start(*arguments, **options):
    process = subprocess.Popen([*BRAZIER, *arguments], stderr=subprocess.DEVNULL, **options)
    cleanup.callback(process.wait)
    cleanup.callback(process.terminate)
    return process


def serve():
    process = start('serve', '--config', 'server.yaml')
    until(lambda: requests.get(f'{url}/v1').ok)
    return process


def sign_in(auth):
    return session.Session(auth=loading.get_plugin_loader('password').load_from_options(**auth))


def create(name, resources, **outputs):
    outputs = {key: {'value': value} for key, value in outputs.items()}
    template = {'heat_template_version': '2021-04-16', 'resources': resources, 'outputs': outputs}
    return f"{name}/{heat.stacks.create(stack_name=name, template=template)['stack']['id']}"


def output(stack, key):
    return until(lambda: heat.stacks.output_show(stack, key)['output']['output_value'])


def settled(stack):
    return until(lambda: (status := heat.stacks.get(stack).stack_status).endswith(('COMPLETE', 'FAILED')) and status)


def collect(collector, settings):
    lines = [f'[{collector}]', *(f'{key} = {value}' for key, value in settings.items())]
    pathlib.Path('agent.conf').write_text('\n'.join(lines))
    command = ['os-collect-config', '--config-file', 'agent.conf', '--cachedir', 'cache', '--one-time', collector]
    return json.loads(subprocess.check_output(command))[collector]


def cfn_signal(target, name, *more):
    subprocess.run(['cfn-signal', '--id', name, *more, target], check=True)


def deploy_through(collector, transport, signal_transport):
    server = {'image': 'cirros', 'flavor': 'm1.tiny', 'networks': [{'network': 'private'}],
              'user_data_format': 'SOFTWARE_CONFIG', 'software_config_transport': transport}
    deployment = {'server': {'get_resource': 'server'}, 'config': {'get_resource': 'config'},
                  'signal_transport': signal_transport}
    stack = create(collector, {
        'server': {'type': 'OS::Nova::Server', 'properties': server},
        'config': {'type': 'OS::Heat::SoftwareConfig', 'properties': {'group': 'script', 'config': 'echo "<é&>"'}},
        'deployment': {'type': 'OS::Heat::SoftwareDeployment', 'properties': deployment},
    }, agent={'get_attr': ['server', 'os_collect_config', collector]}, said={'get_attr': ['deployment', 'deploy_stdout']})
    settings = output(stack, 'agent')
    [config] = until(lambda: collect(collector, settings)['deployments'])
    check(f'os-collect-config {collector} gets the script', config['config'], 'echo "<é&>"')

    inputs = {each['name'].removeprefix('deploy_'): each['value'] for each in config['inputs']}
    result = {'deploy_stdout': 'done', 'deploy_status_code': 0}
    if 'signal_id' in inputs:
        requests.request(inputs['signal_verb'], inputs['signal_id'], json=result).raise_for_status()
    else:
        own = sign_in({key: inputs[key] for key in ('auth_url', 'user_id', 'password', 'project_id')})
        Client('1', session=own, service_type='orchestration').resources.signal(inputs['stack_id'], inputs['resource_name'], result)
    check(f'{signal_transport} ends the deployment', (settled(stack), output(stack, 'said')), ('CREATE_COMPLETE', 'done'))
    return settings


def waiting(count):
    terms = {'Handle': {'get_resource': 'handle'}, 'Timeout': 300, 'Count': count}
    return {'handle': {'type': 'AWS::CloudFormation::WaitConditionHandle'},
            'wait': {'type': 'AWS::CloudFormation::WaitCondition', 'properties': terms}}


def signal_and_describe(keys):
    region = RegionInfo(name='heat', endpoint='127.0.0.1')
    boto = CloudFormationConnection(keys['access_key_id'], keys['secret_access_key'], is_secure=False, port=port,
                                    path='/v1', region=region)
    answer = boto.describe_stack_resource(keys['stack_name'], 'server')['DescribeStackResourceResponse']
    metadata = answer['DescribeStackResourceResult']['StackResourceDetail']['Metadata']
    check("boto, as cfn-hup uses it, reads the metadata", metadata['os-collect-config']['cfn'], keys)

    stack = create('signalled', waiting(2), url={'get_resource': 'handle'}, data={'get_attr': ['wait', 'Data']})
    for name in 'ab':
        cfn_signal(output(stack, 'url'), name, '--data', name * 2)
    check('cfn-signal ends a wait', (settled(stack), output(stack, 'data')), ('CREATE_COMPLETE', '{"a": "aa", "b": "bb"}'))
    stack = create('failing', waiting(1), url={'get_resource': 'handle'})
    cfn_signal(output(stack, 'url'), 'a', '--exit-code', '1')
    check('cfn-signal fails a wait', settled(stack), 'CREATE_FAILED')


def signal_through_a_kill(server):
    """These signals have no ids, so one that was taken twice would show twice."""
    terms = {'handle': {'get_resource': 'handle'}, 'timeout': 300, 'count': 10000}
    stack = create('killed', {
        'handle': {'type': 'OS::Heat::WaitConditionHandle', 'properties': {'signal_transport': 'CFN_SIGNAL'}},
        'wait': {'type': 'OS::Heat::WaitCondition', 'properties': terms},
    }, signal={'get_attr': ['handle', 'signal']})
    target, acknowledged = json.loads(output(stack, 'signal'))['alarm_url'], []

    def send(number):
        until(lambda: requests.get(f'{url}/v1').ok)
        with contextlib.suppress(requests.RequestException):
            requests.put(target, json={'data': number}).raise_for_status()
            acknowledged.append(number)

    def counted():
        return [each['data'] for each in heat.resources.metadata(stack, 'handle').values()]

    with concurrent.futures.ThreadPoolExecutor(20) as pool:
        pool.map(send, range(400))
        until(lambda: len(acknowledged) >= 50)
        server.kill()
        before = len(acknowledged)
        serve()
    until(lambda: set(acknowledged) <= set(counted()))
    check(f'{len(acknowledged)} acknowledged signals, {before} before a kill -9, each count once',
          (sorted(counted()), before < len(acknowledged)), (sorted(set(counted())), True))


def signal_the_command_line():
    template = {'heat_template_version': '2021-04-16', 'resources': waiting(1), 'outputs': {'url': {'value': {'get_resource': 'handle'}}}}
    pathlib.Path('wait.json').write_text(json.dumps(template))
    where = ['--os-cloud', 'sandbox-demo', '--state', 'cli.db']
    check('up without --signal-url is refused', start('up', 'w', '-t', 'wait.json', *where).wait(), 2)
    up = start('up', 'w', '-t', 'wait.json', '--signal-url', f'http://127.0.0.1:{free_port()}', *where, stdout=subprocess.DEVNULL)
    target = until(lambda: json.loads(subprocess.run([*BRAZIER, 'outputs', 'w', '-f', 'json', *where], capture_output=True).stdout).get('url'))
    cfn_signal(target, 'a')
    check('cfn-signal ends up --signal-url', up.wait(), 0)


with contextlib.ExitStack() as cleanup:
    os.chdir(cleanup.enter_context(tempfile.TemporaryDirectory()))
    start('sandbox', '--fresh', '--listen', '127.0.0.1:0', '-f', 'json', stdout=cleanup.enter_context(open('clouds.yaml', 'w')))
    clouds = until(lambda: json.loads(pathlib.Path('clouds.yaml').read_text()))['clouds']
    demo, admin = clouds['sandbox-demo']['auth'], clouds['sandbox-admin']['auth']
    port = free_port()
    url = f'http://127.0.0.1:{port}'

    keystone = sign_in(admin)
    service = keystone.post(f"{admin['auth_url']}/services", json={'service': {'type': 'orchestration'}}).json()['service']
    endpoint = {'service_id': service['id'], 'interface': 'public', 'region_id': 'RegionOne', 'url': f'{url}/v1/%(project_id)s'}
    keystone.post(f"{admin['auth_url']}/endpoints", json={'endpoint': endpoint})
    pathlib.Path('server.yaml').write_text(json.dumps({
        'auth': 'keystone', 'listen': f'127.0.0.1:{port}', 'state': 'server.db',
        'service_user': {'auth': {**demo, 'username': 'orchestrator', 'project_name': 'service'}},
        'stack_domain': 'heat', 'stack_domain_admin': 'stack_domain_admin', 'stack_domain_password': demo['password'],
    }))
    first_server = serve()
    heat = Client('1', session=sign_in(demo), service_type='orchestration')

    cfn_keys = deploy_through('cfn', 'POLL_SERVER_CFN', 'CFN_SIGNAL')
    deploy_through('heat', 'POLL_SERVER_HEAT', 'HEAT_SIGNAL')
    deploy_through('request', 'POLL_TEMP_URL', 'TEMP_URL_SIGNAL')
    signal_and_describe(cfn_keys)
    signal_through_a_kill(first_server)
    signal_the_command_line()
