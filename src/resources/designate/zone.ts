import { isOwnText } from '../../provider/labels.ts';
import type { Statuses } from '../../provider/rest/declaration.ts';
import {
  inLabelledDescription,
  type Marker,
  type RestObject,
  restResource,
} from '../../provider/rest/rest-resource.ts';
import { must, prop } from '../../provider/schema-builders.ts';

export const propagation: Statuses<RestObject> = {
  ready: ['ACTIVE'],
  failed: ['ERROR'],
  deleting: ['PENDING'],
  gone: ['DELETED'],
  reason: () => 'Designate could not bring the name servers up to date',
};

const LONGEST_DESCRIPTION = 160;

export const marker: Marker = {
  ...inLabelledDescription(LONGEST_DESCRIPTION),
  hide: ({ description }) => (isOwnText(description) ? { description: null } : {}),
};

export const descriptionProp = prop.string({
  updatable: true,
  constraints: [must.length(undefined, LONGEST_DESCRIPTION)],
  doc: 'Free text about it.',
});

export const ttlProp = prop.integer({
  updatable: true,
  constraints: [must.range(1, 2147483647)],
  doc: 'Seconds for which resolvers may keep an answer.',
});

/** Designate's own default. A zone's TTL cannot be unset. */
const USUAL_TTL = 3600;

export const zone = restResource({
  type: 'OS::Designate::Zone',
  doc: "A DNS zone on the cloud's name servers.",
  caveat: "SECONDARY zones were checked against Designate's source only.",
  properties: {
    name: prop.string({
      required: true,
      constraints: [must.length(undefined, 255)],
      doc: 'Domain name, with its final dot.',
    }),
    type: prop.string({
      default: 'PRIMARY',
      constraints: [must.oneOf('PRIMARY', 'SECONDARY')],
      doc: 'Whether its records are kept here or copied from other servers.',
    }),
    email: prop.string({ updatable: true, doc: "The keeper's address, for a PRIMARY zone." }),
    ttl: ttlProp,
    description: descriptionProp,
    primaries: prop.list({ updatable: true, doc: 'Servers that a SECONDARY zone is copied from.' }),
    masters: prop.list({ updatable: true, support: 'DEPRECATED', doc: 'Old name of `primaries`.' }),
    attributes: prop.map({ doc: 'Hints by which Designate chooses a pool of name servers.' }),
  },
  translations: [{ rule: 'replace', path: ['primaries'], from: ['masters'] }],
  attributes: { serial: { type: 'string', live: true, doc: 'Serial number of its SOA record.' } },
  api: {
    service: 'designate',
    path: '/zones',
    noun: 'zone',
    updateMethod: 'PATCH',
    marker,
    status: propagation,
    fields: {
      name: { observe: false },
      ttl: { reset: USUAL_TTL },
      description: { reset: null },
      // Designate leaves the usual port out.
      primaries: {
        wire: 'masters',
        send: (servers) => servers.map((server) => String(server).replace(/^([^:]+):53$/, '$1')),
      },
      masters: false,
      attributes: { observe: false },
    },
  },
  validate({ type }, { has }) {
    if (type === 'PRIMARY' && !has('email')) return [{ message: 'a PRIMARY zone needs an email' }];
    const lacksSource = type === 'SECONDARY' && !has('primaries') && !has('masters');
    return lacksSource ? [{ path: ['type'], message: 'a SECONDARY zone needs primaries' }] : [];
  },
  ordering: { holds: ({ name }) => (name ? [`dns-zone:${name.toLowerCase()}`] : []) },
  dataLoss: ({ name }) => `every record in ${name}`,
});
