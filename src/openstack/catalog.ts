import type { TokenDetails } from './auth.ts';
import type { ServiceDefinition, ServiceName, ServiceRef } from './cloud.ts';
import type { CloudConfig } from './config.ts';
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
  readonly #config: CloudConfig;
  readonly #projectId: string;
  readonly #endpoints: readonly { type: string; region: string; url: string }[];

  constructor(config: CloudConfig, { catalog = [], project }: TokenDetails, region: string | undefined) {
    this.#config = config;
    this.#projectId = project?.id ?? '';
    this.#endpoints = catalog.flatMap(({ type, endpoints }) =>
      endpoints
        .filter((endpoint) => endpoint.interface === (config.interface ?? 'public'))
        .map((endpoint) => ({ type, url: endpoint.url, region: endpoint.region_id ?? endpoint.region ?? '' })),
    );
    const regions = [...new Set(this.#endpoints.map((endpoint) => endpoint.region))].filter(Boolean);
    this.region = region ?? this.#endpoints.find(({ type }) => type === 'compute')?.region ?? regions[0] ?? '';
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
    const what = `${this.#config.interface ?? 'public'} ${types[0]} endpoint (${name})`;
    throw new LookupError('no-service', `the cloud has no ${what}${this.region && ` in region ${this.region}`}`);
  }

  #listed(types: readonly string[]): string | undefined {
    const { endpoints = {}, region = this.region } = this.#config;
    const override = region === this.region ? types.map((type) => endpoints[type]).find(Boolean) : undefined;
    if (override) return override.replace(/[%$]\((project|tenant)_id\)s/, this.#projectId);
    const here = this.#endpoints.filter((endpoint) => endpoint.region === this.region || endpoint.region === '');
    return types.map((type) => here.find((endpoint) => endpoint.type === type)?.url).find(Boolean);
  }
}
