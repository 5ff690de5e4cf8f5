import type { TypeRegistry } from '../../engine/index.ts';
import { describeAuth, isRenewable, type TokenDetails } from '../../openstack/auth.ts';
import { type Cloud, type Identity, nameOfService, type ServiceDefinition } from '../../openstack/cloud.ts';
import { CloudError, CredentialError, hasStatus, isUnknownRoute, LookupError } from '../../openstack/errors.ts';
import type { ResourceType } from '../../provider/resource-type.ts';
import type { Clock } from '../../runtime/clock.ts';
import { knownServices } from '../known-services.ts';
import type { OpenCloud } from '../open-cloud.ts';
import { missingFeatures } from './microversions.ts';
import { type DoctorReport, type EndpointReport, type Finding, finding } from './report.ts';

/** Seconds that the clock may differ from Keystone's. Signed URLs and leases are compared across machines. */
const CLOCK_TOLERANCE = 60;
const UNUSED_ID = '00000000-0000-4000-8000-000000000000';
/** Where to ask each core service for an object that does not exist. */
const COLLECTIONS = { nova: '/servers', cinder: '/volumes', neutron: '/networks', glance: '/images' } as const;

type Trouble = CloudError | CredentialError | LookupError;

/** The result, or the error if the cloud or its settings are the cause. */
async function attempt<T>(work: Promise<T>): Promise<T | Trouble> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof CloudError || error instanceof CredentialError || error instanceof LookupError) return error;
    throw error;
  }
}

/** Compares the clock with Keystone's `Date` header, or else with the time of a token that has just been issued. */
async function checkClock({ cloud, auth }: OpenCloud, clock: Clock, signedInAt: number): Promise<Finding> {
  const headers = { 'x-subject-token': await cloud.token() };
  const keystone = cloud.service('keystone');
  const reply = await attempt(
    keystone.request<{ token: TokenDetails }>('GET', '/auth/tokens', { headers, query: { nocatalog: '' } }),
  );
  if (reply instanceof Error) return finding('clock', 'note', `could not be compared: ${reply.message}`);
  const issued = auth.kind === 'token' ? undefined : reply.body.token.issued_at;
  const { date } = reply.headers;
  const ahead = Math.round((date ? clock.now() - Date.parse(date) : signedInAt - Date.parse(issued ?? '')) / 1000);
  if (Number.isNaN(ahead)) return finding('clock', 'note', 'could not be compared: Keystone does not tell its time');
  if (Math.abs(ahead) <= CLOCK_TOLERANCE) return finding('clock', 'ok', "agrees with Keystone's");
  const direction = ahead > 0 ? 'ahead of' : 'behind';
  return finding('clock', 'problem', `is ${Math.abs(ahead)} s ${direction} Keystone's; set it, for example by NTP`);
}

async function checkEndpoint(cloud: Cloud, definition: ServiceDefinition): Promise<EndpointReport> {
  const { name } = definition;
  if (!(await cloud.has(definition))) return finding(name, 'note', 'not in the catalog');
  const service = cloud.service(definition);
  const url = await service.url();
  // Swift publishes no versions.
  const answer = await attempt<object>(name === 'swift' ? service.request('HEAD', '') : service.versions());
  if (answer instanceof Error && !hasStatus(answer, 403, 404)) {
    // Only `import` talks to Heat.
    return { ...finding(name, name === 'heat' ? 'note' : 'problem', answer.message), url };
  }
  if (!(definition.microversions ?? definition.microversionHeader)) return { ...finding(name, 'ok', 'answers'), url };
  const microversions = await service.versions();
  return { ...finding(name, 'ok', `microversions ${microversions.min} to ${microversions.max}`), url, microversions };
}

async function checkQuotas(
  cloud: Cloud,
  types: TypeRegistry,
  unusable: ReadonlyMap<string, string>,
): Promise<Finding[]> {
  const readers = [...types.quotas].filter(([service]) => !unusable.has(service));
  const findings = readers.map(async ([service, read]) => {
    const left = await attempt(read(cloud));
    if (left instanceof Error) {
      const isRefusal = hasStatus(left, 400, 403, 404) || isUnknownRoute(left);
      return [finding(service, isRefusal ? 'note' : 'problem', `could not be read: ${left.message}`)];
    }
    if (Object.keys(left).length === 0) return [finding(service, 'ok', 'no limit is reported')];
    return Object.entries(left).map(([key, amount]) =>
      amount > 0 ? finding(key, 'ok', `${amount} left`) : finding(key, 'note', 'used up'),
    );
  });
  return (await Promise.all(findings)).flat();
}

/** A delete ends only on the service's own "not found", so a gateway that rewrites 404s makes it wait. */
async function checkNotFound(cloud: Cloud, unusable: ReadonlyMap<string, string>): Promise<Finding> {
  const name = 'A delete is confirmed by the service';
  const services = (Object.keys(COLLECTIONS) as (keyof typeof COLLECTIONS)[]).filter((each) => !unusable.has(each));
  const answers = await Promise.all(
    services.map((service) => attempt(cloud.service(service).get(`${COLLECTIONS[service]}/${UNUSED_ID}`))),
  );
  const faults = answers.flatMap((answer) =>
    answer instanceof Error && !hasStatus(answer, 403, 404) ? [answer.message] : [],
  );
  if (faults.length > 0)
    return finding(name, 'problem', `deletes would wait until their time-out: ${faults.join('; ')}`);
  if (services.length === 0) return finding(name, 'note', 'not checked: no core service answers');
  return finding(name, 'ok', `${services.join(', ')} report a missing object in their own words`);
}

/** `silent` names the services with quotas that are in the catalog and do not answer. */
function quotaGuarantee(quotas: readonly Finding[], silent: readonly string[]): Finding {
  const name = 'A plan warns before a quota runs out';
  const unread = [...silent, ...quotas.filter(({ detail }) => detail.startsWith('could not')).map((each) => each.name)];
  if (unread.length > 0) return finding(name, 'note', `not for ${unread.join(', ')}`);
  if (quotas.length === 0) return finding(name, 'note', 'not checked: the catalog has no service with quotas');
  return finding(name, 'ok', 'for the quotas above');
}

function otherGuarantees({ auth }: OpenCloud, offered: ReadonlySet<string>, forQuotas: Finding): Finding[] {
  const either = (name: string, holds: boolean, yes: string, no: string): Finding =>
    holds ? finding(name, 'ok', yes) : finding(name, 'note', no);
  return [
    finding('An interrupted operation carries on', 'ok', 'this needs only the state, on any cloud'),
    either(
      'An operation can outlast its token',
      isRenewable(auth),
      'these credentials get a new one',
      'these credentials may not get a new one; the operation is then parked until "brazier continue"',
    ),
    forQuotas,
    either(
      "Others' routes on a router are kept",
      offered.has('extraroute-atomic'),
      'Neutron changes routes one by one',
      'without the extension extraroute-atomic, a route that somebody adds at the same instant can be lost',
    ),
  ];
}

function sortTypes(
  types: readonly ResourceType[],
  unusable: ReadonlyMap<string, string>,
  offered: ReadonlySet<string>,
): DoctorReport['types'] {
  const reasons = types.map(({ type, service, extensions = [] }) => {
    const missing = extensions.filter((alias) => !offered.has(alias));
    const lacking = missing.length > 0 ? `Neutron has no extension ${missing.join(', ')}` : undefined;
    return [type, (service && unusable.get(nameOfService(service))) ?? lacking] as const;
  });
  return {
    supported: reasons.filter(([, reason]) => !reason).map(([type]) => type),
    unsupported: Object.fromEntries(reasons.flatMap(([type, reason]) => (reason ? [[type, reason]] : []))),
  };
}

function signedIn({ auth }: OpenCloud, { authUrl, userName, projectName, region, roles }: Identity): Finding {
  const where = `in project ${projectName}${region && `, region ${region}`}, with the roles ${roles.join(', ')}`;
  return finding('sign-in', 'ok', `${userName} ${where}; ${authUrl} accepted ${describeAuth(auth)}`);
}

const NOT_SIGNED_IN: Omit<DoctorReport, 'sign_in'> = {
  healthy: false,
  endpoints: [],
  microversions: [],
  extensions: { present: [], missing: [] },
  quotas: [],
  types: { supported: [], unsupported: {} },
  guarantees: [],
};

/** Checks what Brazier can do on a cloud. After signing in, it only reads. */
export async function examineCloud(opened: OpenCloud, registry: TypeRegistry, clock: Clock): Promise<DoctorReport> {
  const { cloud } = opened;
  const identity = await attempt(cloud.identity());
  if (identity instanceof Error) return { ...NOT_SIGNED_IN, sign_in: finding('sign-in', 'problem', identity.message) };
  const time = await checkClock(opened, clock, clock.now());

  const types = registry.all().filter(({ support }) => support !== 'HIDDEN');
  const services = knownServices(registry);
  const endpoints = await Promise.all([...services.values()].map((definition) => checkEndpoint(cloud, definition)));
  const unusable = new Map(
    endpoints
      .filter(({ verdict }) => verdict !== 'ok')
      .map(({ name, url }) => [name, url ? `${name} does not answer` : `the catalog has no ${name}`]),
  );

  const listed = unusable.has('neutron') ? new Set<string>() : await attempt(cloud.networkExtensions());
  const offered = listed instanceof Error ? new Set<string>() : listed;
  if (listed instanceof Error) {
    unusable.set('neutron', 'neutron does not answer');
    const at = endpoints.findIndex(({ name }) => name === 'neutron');
    endpoints[at] = { ...endpoints[at], ...finding('neutron', 'problem', listed.message) };
  }
  const needed = [...new Set(types.flatMap(({ extensions = [] }) => extensions))].sort();
  const [quotas, notFound] = await Promise.all([
    checkQuotas(cloud, registry, unusable),
    checkNotFound(cloud, unusable),
  ]);
  const silent = endpoints
    .filter(({ name, url }) => url && unusable.has(name) && registry.quotas.has(name))
    .map(({ name }) => name);
  return {
    healthy: [time, ...endpoints, ...quotas, notFound].every(({ verdict }) => verdict !== 'problem'),
    sign_in: signedIn(opened, identity),
    clock: time,
    endpoints,
    microversions: endpoints.flatMap(missingFeatures),
    extensions: {
      present: needed.filter((alias) => offered.has(alias)),
      missing: needed.filter((alias) => !offered.has(alias)),
    },
    quotas,
    types: sortTypes(types, unusable, offered),
    guarantees: [notFound, ...otherGuarantees(opened, offered, quotaGuarantee(quotas, silent))],
  };
}
