import type { Context } from '../../provider/context.ts';
import { inDescription, restResource } from '../../provider/rest/rest-resource.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import { descriptionProp, propagation, ttlProp } from './zone.ts';

const RECORD_TYPES = 'A AAAA CNAME MX SRV TXT SPF NS PTR SSHFP SOA CAA CERT NAPTR'.split(' ');
const LONGEST_LABEL = 63;

export const recordSet = restResource({
  type: 'OS::Designate::RecordSet',
  doc: 'The DNS records of one name and type.',
  properties: {
    zone: prop.string({
      required: true,
      refersTo: 'designate.zone',
      constraints: [must.be('designate.zone')],
      doc: 'Zone that holds them.',
    }),
    name: prop.string({
      constraints: [must.length(undefined, 255)],
      doc: 'Domain name. Without a final dot it is relative to the zone. By default, a generated one.',
    }),
    type: prop.string({ required: true, constraints: [must.oneOf(...RECORD_TYPES)], doc: 'Type of the records.' }),
    records: prop.list({ required: true, updatable: true, doc: "Each record's data, as in a zone file." }),
    ttl: ttlProp,
    description: descriptionProp,
  },
  api: {
    service: 'designate',
    path: ({ zone }) => `/zones/${zone}/recordsets`,
    noun: 'record set',
    marker: inDescription,
    status: propagation,
    fields: {
      zone: false,
      name: false,
      records: { send: (records) => records.map(String) },
      description: { reset: null },
    },
    body: async (body, { ctx, properties: { zone, name }, change }) =>
      change ? body : { ...body, name: await fullName(ctx, zone, name) },
  },
  // Not by type: a CNAME tolerates no other record of its name.
  holds: ({ zone, name }) => (zone && name ? [`dns-name:${zone}:${name.toLowerCase()}`] : []),
});

async function fullName(ctx: Context, zoneId: string, name: string | undefined): Promise<string> {
  if (name?.endsWith('.')) return name;
  const label =
    name ||
    ctx.physicalName
      .replace(/[^\w-]/g, '-')
      .slice(-LONGEST_LABEL)
      .replace(/^-+/, '');
  const zoneName = await ctx.memo.once('zone-name', async () => {
    return (await ctx.cloud.service('designate').get<{ name: string }>(`/zones/${zoneId}`)).name;
  });
  return `${label}.${zoneName}`;
}
