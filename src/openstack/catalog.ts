import type { TokenDetails } from './auth.ts';
import type { ServiceDefinition, ServiceName, ServiceRef } from './cloud.ts';
import type { CloudConfig, ServiceOverride } from './config.ts';
import { LookupError } from './errors.ts';

const SERVICES: Readonly<Record<ServiceName, Omit<ServiceDefinition, 'name'>>> = {
  keystone: { types: ['identity'], version: 'v3' },
  // Nova understood only its own header until 2.27.
  nova: {
    types: ['compute'],
    version: 'v2.1',
    microversions: 'compute',
    microversionHeader: 'x-openstack-nova-api-version',
  },
  cinder: {
    types: ['block-storage', 'volumev3', 'block-store', 'volume', 'volumev2'],
    version: 'v3',
    microversions: 'volume',
  },
  neutron: { types: ['network'], version: 'v2.0' },
  glance: { types: ['image'], version: 'v2' },
  octavia: { types: ['load-balancer'], version: 'v2' },
  designate: { types: ['dns'], version: 'v2' },
  barbican: { types: ['key-manager'], version: 'v1', microversions: 'key-manager' },
  swift: { types: ['object-store'] },
  aodh: { types: ['alarming', 'alarm'], version: 'v2' },
  heat: { types: ['orchestration'] },
};

export const SERVICE_NAMES = Object.keys(SERVICES) as readonly ServiceName[];

export function definitionOf(service: ServiceRef): ServiceDefinition {
  if (typeof service !== 'string') return service;
  if (Object.hasOwn(SERVICES, service)) return { name: service, ...SERVICES[service] };
  throw new LookupError(
    'no-service',
    `there is no built-in service "${service}": pass its definition, { name, types }`,
  );
}

/** Splits a URL around its version: `https://host/volume`, `v3`, `/PROJECT`. */
export function splitAtVersion(url: string): { base: string; version?: string; rest: string } {
  const trimmed = url.replace(/\/+$/, '');
  const [, base = trimmed, version, rest = ''] = /^(\w+:\/\/.+?)\/(v\d+(?:\.\d+)?)(\/[^/]+)?$/.exec(trimmed) ?? [];
  return { base, version, rest };
}

/** Where the services of one region are, by a token's catalog and the configuration's overrides. */
export class Catalog {
  readonly region: string;
  /** Every region that has an endpoint with the cloud's interface. */
  readonly regions: readonly string[];
  readonly #config: CloudConfig;
  readonly #projectId: string;
  readonly #endpoints: readonly { type: string; region: string; interface: string; url: string }[];

  constructor(config: CloudConfig, { catalog = [], project }: TokenDetails, region: string | undefined) {
    this.#config = config;
    this.#projectId = project?.id ?? '';
    this.#endpoints = catalog.flatMap(({ type, endpoints }) =>
      endpoints.map((endpoint) => ({ ...endpoint, type, region: endpoint.region_id ?? endpoint.region ?? '' })),
    );
    const usable = this.#endpoints.filter((endpoint) => this.#interfaces({}).includes(endpoint.interface));
    const regions = [...new Set(usable.map((endpoint) => endpoint.region))].filter(Boolean);
    this.regions = regions;
    this.region = region ?? usable.find(({ type }) => type === 'compute')?.region ?? regions[0] ?? '';
    if (region && regions.length > 0 && !regions.includes(region)) {
      throw new LookupError('no-service', `the cloud has no region "${region}"; it has ${regions.join(', ')}`);
    }
  }

  /** The versioned root. */
  find(service: ServiceRef): string | undefined {
    const { name, types, version: wanted } = definitionOf(service);
    const url = this.#listed(types) ?? (name === 'keystone' ? this.#config.authUrl : undefined);
    if (!url || !wanted) return url?.replace(/\/+$/, '');
    const { base, version, rest } = splitAtVersion(url);
    // Older Cinders need the project in the path, and newer ones accept it.
    return `${base}/${wanted}${name === 'cinder' && !version ? `/${this.#projectId}` : rest}`;
  }

  require(service: ServiceRef): string {
    const url = this.find(service);
    if (url) return url;
    const { name, types } = definitionOf(service);
    const override = this.#overrideFor(types);
    const what = `${this.#interfaces(override).join(' or ')} ${override.type ?? types[0]} endpoint (${name})`;
    const region = override.region ?? this.region;
    throw new LookupError('no-service', `the cloud has no ${what}${region && ` in region ${region}`}`);
  }

  /** A URL or a region that the settings give for one service does not hold for a remote stack in another region. */
  get #isConfiguredRegion(): boolean {
    return (this.#config.region ?? this.region) === this.region;
  }

  #overrideFor(types: readonly string[]): ServiceOverride {
    const override = Object.assign({}, ...types.toReversed().map((type) => this.#config.services?.[type]));
    return this.#isConfiguredRegion ? override : { ...override, region: undefined };
  }

  #interfaces(override: ServiceOverride): readonly string[] {
    return [override.interface ?? this.#config.interface ?? 'public'].flat();
  }

  #listed(types: readonly string[]): string | undefined {
    const given = this.#isConfiguredRegion && types.map((type) => this.#config.endpoints?.[type]).find(Boolean);
    if (given) return given.replace(/[%$]\((project|tenant)_id\)s/, this.#projectId);
    const override = this.#overrideFor(types);
    const here = this.#endpoints.filter(({ region }) => region === (override.region ?? this.region) || region === '');
    return (override.type ? [override.type] : types)
      .flatMap((type) =>
        this.#interfaces(override).map((name) => here.find((each) => each.type === type && each.interface === name)),
      )
      .find(Boolean)?.url;
  }
}
