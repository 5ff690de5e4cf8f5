import type { TypeRegistry } from '../engine/index.ts';
import { definitionOf, SERVICE_NAMES } from '../openstack/catalog.ts';
import type { ServiceDefinition } from '../openstack/cloud.ts';

/** The built-in services and those that the offered types bring, by name. */
export function knownServices(registry: TypeRegistry): Map<string, ServiceDefinition> {
  const brought = registry.all().flatMap(({ service, support }) => (support !== 'HIDDEN' && service) || []);
  return new Map([...SERVICE_NAMES, ...brought].map(definitionOf).map((definition) => [definition.name, definition]));
}
