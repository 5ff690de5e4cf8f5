import { parseBlock } from '../../runtime/ip.ts';
import { parseJsonText } from '../value/json-text.ts';

/** Says what is wrong with the text, if anything. `now` is in milliseconds since 1970. */
type Check = (text: string, now?: number) => string | undefined;

const ipAddress: Check = (text) => (!text.includes('/') && parseBlock(text) ? undefined : 'Invalid IP address');

const cidr: Check = (text) => {
  const valid = /\/(0|[1-9]\d*)$/.test(text) && parseBlock(text);
  return valid ? undefined : 'Invalid net cidr; expected an address and a prefix length, such as 192.0.2.0/24';
};

const MAC = /^(?:x{1,2}([:-])x{1,2}(?:\1x{1,2}){4}|x{1,4}([:.-])x{1,4}\2x{1,4}|x{5,6}[:-]x{5,6}|x{11,12})$/;
const macAddress: Check = (text) =>
  !text.includes('x') && MAC.test(text.replace(/[\da-f]/gi, 'x')) ? undefined : 'Invalid MAC address';

const dnsName: Check = (text) => {
  if (text === '') return undefined;
  const name = text.replace(/\.$/, '');
  const labels = name.split('.');
  if (name.length > 255) return 'a DNS name has at most 255 characters';
  if (!labels.every((label) => /^(?!-)[a-z\d-]{1,63}(?<!-)$/.test(label))) {
    return 'each label of a DNS name is 1 to 63 lower-case letters, digits or hyphens, with no hyphen at either end';
  }
  return labels.length > 1 && /\.\d+\.$/.test(text) ? 'a top-level domain cannot be all digits' : undefined;
};

const relativeDnsName: Check = (text) => {
  if (text.endsWith('.')) return 'a relative DNS name does not end with a dot';
  return text.length > 252 ? 'a relative DNS name has at most 252 characters' : dnsName(text);
};

const dnsDomain: Check = (text) => (text === '' || text.endsWith('.') ? dnsName(text) : "a domain must end with '.'");

const ISO_8601 =
  /^(\d{4})(?:(?:-(\d\d?)|(\d\d)(?=\d))(?:(?:-(\d\d?)|(\d\d))(?:[ T](\d\d)(?::?(\d\d))?(?::?(\d\d?)(?:[.,]\d+)?)?(?:Z|([-+])(\d\d):?(\d\d)?)?)?)?)?$/;

function instantOf(text: string): number | undefined {
  const match = ISO_8601.exec(text);
  if (!match) return undefined;
  const field = (index: number): number => Number(match[index] ?? 0);
  const month = Number(match[2] ?? match[3] ?? 1) - 1;
  const day = Number(match[4] ?? match[5] ?? 1);
  const date = new Date(Date.UTC(field(1), month, day, field(6), field(7), field(8)));
  if (date.getUTCMonth() !== month || date.getUTCDate() !== day || field(7) > 59 || field(8) > 59) return undefined;
  return date.getTime() - (match[9] === '-' ? -1 : 1) * (field(10) * 60 + field(11)) * 60_000;
}

const isoTime: Check = (text) =>
  instantOf(text) === undefined ? 'expected an ISO 8601 time, such as 2030-01-31T12:00:00Z' : undefined;

const expiration: Check = (text, now = Number.NEGATIVE_INFINITY) => {
  if (text === '') return undefined;
  return isoTime(text.trim()) ?? ((instantOf(text.trim()) as number) > now ? undefined : 'the time has passed');
};

const CRON_FIELDS: readonly (readonly [name: string, low: number, high: number, words?: RegExp])[] = [
  ['minute', 0, 59],
  ['hour', 0, 23],
  ['day', 1, 31, /^(?:l|\?)$/],
  ['month', 1, 12, /^(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)$/],
  ['weekday', 0, 7, /^(?:(?:sun|mon|tue|wed|thu|fri|sat|[0-7])(?:#[1-5])?|l[0-7]|\?)$/],
  ['second', 0, 59],
];

const cron: Check = (text) => {
  if (text === '' || /^@(?:yearly|annually|monthly|weekly|daily|midnight|hourly)$/i.test(text)) return undefined;
  const fields = text.trim().toLowerCase().split(/\s+/);
  if (fields.length !== 5 && fields.length !== 6) return 'Invalid CRON expression: it needs 5 or 6 fields';
  const faulty = CRON_FIELDS.find(([, low, high, words], index) => {
    const isBound = (bound: string): boolean =>
      /^\d+$/.test(bound) ? Number(bound) >= low && Number(bound) <= high : words?.test(bound) === true;
    return fields[index]?.split(',').some((term) => {
      const range = term.replace(/\/0*[1-9]\d*$/, '');
      return range !== '*' && !(range.split('-').length <= 2 && range.split('-').every(isBound));
    });
  });
  return faulty && `Invalid CRON expression: bad ${faulty[0]} field`;
};

function failsWith(problem: string, attempt: (text: string) => unknown): Check {
  return (text) => {
    try {
      if (text !== '') attempt(text);
      return undefined;
    } catch {
      return problem;
    }
  };
}

/** The named constraints that need no cloud. */
export const OFFLINE_CONSTRAINTS: ReadonlyMap<string, Check> = new Map<string, Check>([
  ['ip_addr', ipAddress],
  ['net_cidr', cidr],
  ['ip_or_cidr', (text) => (text.includes('/') ? cidr(text) : ipAddress(text))],
  ['mac_addr', macAddress],
  ['dns_name', dnsName],
  ['rel_dns_name', relativeDnsName],
  ['dns_domain', dnsDomain],
  ['iso_8601', isoTime],
  ['expiration', expiration],
  ['cron_expression', cron],
  ['timezone', failsWith('Invalid timezone', (timeZone) => new Intl.DateTimeFormat('en', { timeZone }))],
  ['json_string', failsWith('expected JSON text', (text) => parseJsonText(text))],
]);

const CLOUD_OBJECTS: Readonly<Record<string, string>> = {
  barbican: 'container secret',
  blazar: 'reservation',
  cinder: 'backup qos_specs snapshot volume vtype',
  designate: 'zone',
  glance: 'image',
  ironic: 'node portgroup',
  keystone: 'domain group project region role service user',
  magnum: 'cluster_template',
  manila: 'share_network share_snapshot share_type',
  mistral: 'workflow',
  neutron:
    'address_scope flow_classifier lbaas.listener lbaas.loadbalancer lbaas.pool lbaas.provider network port port_pair ' +
    'port_pair_group qos_policy router security_group segment subnet subnetpool taas.tap_flow taas.tap_service',
  nova: 'flavor host keypair network server',
  octavia: 'availabilityzone availabilityzoneprofile flavor flavorprofile l7policy listener loadbalancer pool',
  trove: 'flavor',
  zaqar: 'queue',
};

/** Those with a dot name a kind of cloud object. `test_constr` exists for tests, and accepts everything. */
export const CUSTOM_CONSTRAINT_NAMES: readonly string[] = [
  ...OFFLINE_CONSTRAINTS.keys(),
  'test_constr',
  ...Object.entries(CLOUD_OBJECTS).flatMap(([service, kinds]) => kinds.split(' ').map((kind) => `${service}.${kind}`)),
];
