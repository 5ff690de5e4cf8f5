import { inDescription, restResource } from '../../provider/rest/rest-resource.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import { MANILA } from './api.ts';

export const securityService = restResource({
  type: 'OS::Manila::SecurityService',
  doc: 'A directory against which the servers of a share network authenticate clients.',
  caveat: 'Once a share uses it, Manila accepts changes only to its name and description.',
  properties: {
    type: prop.string({
      required: true,
      constraints: [must.oneOf('ldap', 'kerberos', 'active_directory')],
      doc: 'The kind of directory.',
    }),
    name: prop.string({ updatable: true, doc: 'Its name.' }),
    description: prop.string({ updatable: true, doc: 'Free text about it.' }),
    server: prop.string({ updatable: true, doc: "The directory's address or host name." }),
    dns_ip: prop.string({ updatable: true, doc: 'Address of the DNS server to use.' }),
    domain: prop.string({ updatable: true, doc: "The directory's domain." }),
    user: prop.string({ updatable: true, doc: 'The account that Manila signs in with.' }),
    password: prop.string({ updatable: true, secret: true, doc: "That account's password." }),
  },
  api: {
    ...MANILA,
    path: '/security-services',
    listSuffix: '/detail',
    key: 'security_service',
    marker: inDescription,
    generatesName: false,
    deletesAtOnce: true,
  },
});
