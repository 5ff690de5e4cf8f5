"""A project of its own on the lab, and a `brazier serve` in Keystone mode. The lab's catalog is left as it is."""
import contextlib
import json
import os
import pathlib
import socket
import subprocess
import tempfile
import time
import uuid
import warnings

import openstack
from heatclient.client import Client

ROOT = pathlib.Path(__file__).resolve().parents[2]
# The consumers warn of hundreds of deprecations in their own code, and reset any filter against that.
warnings.showwarning = lambda *_: None


def check(what, actual, expected):
    assert actual == expected, f'{what}: {actual!r} is not {expected!r}'
    print('ok:', what, flush=True)


def until(probe, seconds=600):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if found := probe():
            return found
        time.sleep(1)
    raise TimeoutError(f'{probe.__code__.co_filename}:{probe.__code__.co_firstlineno} never came true')


class Lab(contextlib.ExitStack):
    def __enter__(self):
        super().__enter__()
        self.folder = pathlib.Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.admin = openstack.connect(cloud='lab-admin')
        self.admin_auth = self.admin.config.get_auth_args()
        self.auth_url, self.password = self.admin_auth['auth_url'], self.admin_auth['password']
        self._add_project()
        self._serve()
        self.heat = Client('1', self.heat_url, session=self.cloud.session)
        self.callback(self._delete_stacks)
        return self

    def _add_project(self):
        identity = self.admin.identity
        self.name = f'consumer-{uuid.uuid4().hex[:8]}'
        self.project = identity.create_project(name=self.name, domain_id='default')
        self.callback(identity.delete_project, self.project)
        self.callback(self._delete_default_group)
        user = identity.create_user(name=self.name, password=self.password, domain_id='default')
        self.callback(identity.delete_user, user)
        identity.assign_project_role_to_user(self.project, user, identity.find_role('member'))
        self.cloud = openstack.connection.Connection(auth={**self.admin_auth, 'username': self.name, 'project_name': self.name})

    def _serve(self):
        with socket.create_server(('127.0.0.1', 0)) as probe:
            port = probe.getsockname()[1]
        self.url = f'http://127.0.0.1:{port}'
        self.heat_url = f'{self.url}/v1/{self.project.id}'
        config = self.folder / 'brazier.yaml'
        config.write_text(json.dumps({
            'auth': 'keystone', 'listen': f'127.0.0.1:{port}', 'state': str(self.folder / 'state.db'), 'log_level': 'warn',
            'service_user': {'auth': {**self.admin_auth, 'username': 'orchestrator', 'project_name': 'service'}},
            'stack_domain': 'heat', 'stack_domain_admin': 'stack_domain_admin', 'stack_domain_password': self.password,
        }))
        server = subprocess.Popen(['node', ROOT / 'dist/brazier.js', 'serve', '--config', config],
                                  env={'PATH': os.environ['PATH'], 'HOME': str(self.folder)})
        self.callback(server.wait)
        self.callback(server.terminate)

        def listening():
            assert server.poll() is None, 'brazier serve has ended'
            with socket.socket() as client:
                return client.connect_ex(('127.0.0.1', port)) == 0

        until(listening)

    def _delete_stacks(self):
        for stack in self.heat.stacks.list():
            self.heat.stacks.delete(stack.id)
        until(lambda: all(stack.stack_status == 'DELETE_FAILED' for stack in self.heat.stacks.list()))

    def _delete_default_group(self):
        for group in self.admin.network.security_groups(project_id=self.project.id, name='default'):
            self.admin.network.delete_security_group(group)
