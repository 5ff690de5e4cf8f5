import { inTags, restResource } from '../../provider/rest/rest-resource.ts';
import { prop } from '../../provider/schema-builders.ts';
import { domainOf, enabledFlag, entityApi, holdsName, nameOf, naming, staysInDomain } from './entity.ts';

export const project = restResource({
  type: 'OS::Keystone::Project',
  doc: 'A project, which owns servers, networks and other objects.',
  properties: {
    name: nameOf('project'),
    domain: domainOf('project'),
    description: prop.string({ default: '', updatable: true, doc: 'What the project is for.' }),
    enabled: enabledFlag('Whether the project can be used.'),
    parent: prop.string({ ...naming('project'), doc: 'Project to place this one under.' }),
    tags: prop.list({ default: [], updatable: true, doc: 'Labels to find it by.' }),
  },
  attributes: {
    name: { type: 'string', doc: 'Its name.' },
    parent_id: { type: 'string', doc: 'Id of its parent, which is its domain if it is at the top.' },
    domain_id: { type: 'string', doc: 'Id of its domain.' },
    enabled: { type: 'boolean', doc: 'Whether it can be used.' },
    is_domain: { type: 'boolean', doc: 'Whether it also acts as a domain.' },
  },
  api: {
    ...entityApi('project', inTags),
    fields: { domain: 'domain_id', parent: 'parent_id', tags: { send: (tags) => tags.map(String) } },
  },
  ordering: { holds: holdsName('project') },
  assess: staysInDomain('project'),
  dataLoss: () => 'its role assignments go, and whatever it still owns is left without a project',
});
