import { readdirSync } from 'node:fs';
import { loadTypes } from '../../src/app/load-types.ts';
import type { ResourceType } from '../../src/provider/resource-type.ts';
import type { Fixture } from './fixture.ts';

export const registry = await loadTypes();
export const registeredTypes: readonly ResourceType[] = registry.all();
export const lookupKinds: ReadonlySet<string> = new Set(registry.lookups.keys());

export async function loadFixtures(): Promise<Fixture[]> {
  const folder = new URL('fixtures/', import.meta.url);
  const modules = await Promise.all(readdirSync(folder).map((name) => import(new URL(name, folder).pathname)));
  return modules.flatMap(({ fixtures = [] }) => fixtures);
}
