#!/usr/bin/python3
"""Uses Horizon's Orchestration panels as a browser would, with Django's test client in place of a web server."""
import html.parser
import json
import os
import re

import django
from django.conf import settings
from django.test import Client

from lab import Lab, check, until

SETTINGS = {
    'ALLOWED_HOSTS': ['testserver'],
    'CACHES': {'default': {'BACKEND': 'django.core.cache.backends.locmem.LocMemCache'}},
    'SESSION_ENGINE': 'django.contrib.sessions.backends.cache',
    'COMPRESS_ENABLED': False,
    'COMPRESS_OFFLINE': False,
    'COMPRESS_PRECOMPILERS': (),
    'LOGGING': {'version': 1},
    'LOGIN_REDIRECT_URL': '/project/stacks/',
}

TEMPLATE = '''
heat_template_version: 2021-04-16
description: A stack for the panel
parameters:
  size: {type: number, default: 1, constraints: [{range: {min: 1, max: 5}}]}
resources:
  disk: {type: OS::Cinder::Volume, properties: {size: {get_param: size}}}
  names:
    type: OS::Heat::ResourceGroup
    properties: {count: 2, resource_def: {type: OS::Heat::RandomString}}
outputs:
  summary: {value: {list_join: ['', [{get_attr: [disk, size]}, ' gigabytes']]}}
'''

# Horizon shows a failed API call, or a form's error, as a message on a page that is otherwise fine.
FAULT = re.compile(r'<div class="(?:alert alert-danger alert-dismissable|alert alert-danger"|form-group has-error).*?</div>', re.S)


class Form(html.parser.HTMLParser):
    """The named inputs of a page, with the values that a browser would send."""

    def __init__(self, page):
        super().__init__()
        self.values = {}
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == 'input' and 'name' in given and given.get('type') not in ('checkbox', 'file', 'submit'):
            self.values[given['name']] = given.get('value') or ''


def start_horizon():
    os.environ['DJANGO_SETTINGS_MODULE'] = 'openstack_dashboard.settings'
    for name, value in {**SETTINGS, 'OPENSTACK_KEYSTONE_URL': lab.auth_url}.items():
        setattr(settings, name, value)
    django.setup()
    # This module defines models, so it cannot be imported before the set-up.
    from openstack_auth import user

    # The panels appear for a catalog that has an orchestration service, so this server is added to the user's copy.
    endpoint = {'interface': 'public', 'region': 'RegionOne', 'region_id': 'RegionOne', 'url': lab.heat_url}
    service = {'type': 'orchestration', 'name': 'brazier', 'endpoints': [endpoint]}
    create_token = user.Token.__init__

    def with_brazier(token, *arguments, **options):
        create_token(token, *arguments, **options)
        token.serviceCatalog = [each for each in token.serviceCatalog if each['type'] != 'orchestration'] + [service]

    user.Token.__init__ = with_brazier
    return Client()


def page(path, data=None):
    reply = browser.get(path, follow=True) if data is None else browser.post(path, data, follow=True)
    text = reply.content.decode()
    faults = FAULT.findall(text)
    assert reply.status_code == 200 and not faults, f'{path}: {reply.status_code} {faults}'
    return text


def shows(what, text, *words):
    check(what, [word for word in words if word not in text], [])


def submit_template(first, second, fields):
    """Goes through a two-step form: the template, and then its parameters."""
    source = {'template_source': 'raw', 'template_data': TEMPLATE, 'environment_source': 'raw'}
    parameters = Form(page(first, {**Form(page(first)).values, **source})).values
    assert '"size"' in parameters.get('parameters', ''), f'{first} did not learn of the parameter'
    return page(second, {**parameters, 'password': lab.password, **fields})


def settled():
    return until(lambda: (status := lab.heat.stacks.get(stack).stack_status).endswith(('COMPLETE', 'FAILED')) and status)


with Lab() as lab:
    browser = start_horizon()
    page('/auth/login/', {'username': lab.name, 'password': lab.password, 'domain': 'Default', 'region': 'default'})
    panel, named = '/project/stacks', {'stack_name': 'panel', 'timeout_mins': 10}

    shows('a preview', submit_template(f'{panel}/preview_template', f'{panel}/preview', named), 'OS::Cinder::Volume', 'summary')
    shows('the list after a launch', submit_template(f'{panel}/select_template', f'{panel}/launch', named), '>panel<')
    stack = lab.heat.stacks.get('panel').id
    check('the stack is created', settled(), 'CREATE_COMPLETE')

    detail = f'{panel}/stack/{stack}/'
    shows('the tabs of the stack', page(detail), '1 gigabytes', 'OS::Heat::ResourceGroup', 'heat_template_version')
    shows('its events', page(f'{detail}?tab=stack_details__events'), 'state changed')
    topology = json.loads(page(f'{panel}/get_d3_data/{stack}/'))
    check('the topology', sorted(node['name'] for node in topology['nodes']), ['disk', 'names'])
    shows("a resource's page", page(f'{detail}disk/'), next(lab.cloud.block_storage.volumes()).id)

    submit_template(f'{panel}/{stack}/change_template', f'{panel}/{stack}/edit_stack', {**named, '__param_size': 2})
    check('a change of parameters', settled(), 'UPDATE_COMPLETE')
    shows('its new output', page(detail), '2 gigabytes')

    shows('the resource types', page('/project/resource_types/'), 'OS::Nova::Server')
    shows('one type', page('/project/resource_types/OS::Nova::Server/'), 'user_data_format')
    shows('the template versions', page('/project/template_versions/'), 'heat_template_version.2021-04-16')
    shows("a version's functions", page('/project/template_versions/heat_template_version.2021-04-16/'), 'str_replace')

    for action in ('check', 'suspend', 'resume', 'delete'):
        page(f'{panel}/', {'action': f'stacks__{action}__{stack}'})
        check(f'the {action} button', settled(), f'{action.upper()}_COMPLETE')
