import type { Cloud } from '../../openstack/cloud.ts';
import type { Context } from '../../provider/context.ts';
import { restResource } from '../../provider/rest/rest-resource.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import { descriptionProp, marker, propagation, ttlProp } from './zone.ts';

const RECORD_TYPES = 'A AAAA CNAME MX SRV TXT SPF NS PTR SSHFP SOA CAA CERT NAPTR'.split(' ');
const LONGEST_LABEL = 63;
/** Memo key. */
const ZONE_NAME = 'zone-name';

const inZone = (name: string, zoneName: unknown): string => (name.endsWith('.') ? name : `${name}.${zoneName}`);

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
    marker,
    status: propagation,
    fields: {
      zone: false,
      name: false,
      records: { send: (records) => records.map(String) },
      description: { reset: null },
    },
    body: async (body, { ctx, properties: { zone, name }, change }) =>
      change ? body : { ...body, name: await fullName(ctx, zone, name) },
    async finish(live, { ctx }) {
      await ctx.memo.once(ZONE_NAME, () => String(live.zone_name));
      return live;
    },
  },
  assess({ before, after, memo }) {
    const [was, wanted] = [before.name, after.name].map((name) => name && inZone(name, memo[ZONE_NAME]).toLowerCase());
    return was && was === wanted ? { respelled: ['name'] } : {};
  },
  ordering: {
    cascadesFrom: ({ zone }) => [zone],
    holds({ zone, name, type }, view) {
      const zoneName = view.peer(zone)?.properties.name;
      const full = zoneName && name && !name.endsWith('.') ? `${name}.${zoneName}` : name;
      return zone && full && type ? [`dns-name:${zone}:${type}:${full.toLowerCase()}`] : [];
    },
    clashes: { 'dns-name': isSameName },
  },
});

/** A CNAME excludes every other record of its name. A name in a zone outside the stack may still be relative. */
function isSameName(held: string, wanted: string, cloud: Cloud): boolean | Promise<boolean> {
  const [[, zone, type, name = ''], [, otherZone, otherType, otherName = '']] = [held.split(':'), wanted.split(':')];
  if (zone !== otherZone || (type !== otherType && ![type, otherType].includes('CNAME'))) return false;
  const [shorter = '', longer = ''] = [name, otherName].sort((a, b) => a.length - b.length);
  if (shorter === longer || !longer.startsWith(`${shorter}.`)) return shorter === longer;
  return zoneNameOf(cloud, zone as string).then((zoneName) => longer === `${shorter}.${zoneName.toLowerCase()}`);
}

const zoneNameOf = async (cloud: Cloud, id: string): Promise<string> =>
  (await cloud.service('designate').get<{ name: string }>(`/zones/${id}`)).name;

async function fullName(ctx: Context, zoneId: string, name: string | undefined): Promise<string> {
  if (name?.endsWith('.')) return name;
  const label =
    name ||
    ctx.physicalName
      .replace(/[^\w-]/g, '-')
      .slice(-LONGEST_LABEL)
      .replace(/^-+/, '');
  const zoneName = await ctx.memo.once(ZONE_NAME, () => zoneNameOf(ctx.cloud, zoneId));
  return `${label}.${zoneName}`;
}
