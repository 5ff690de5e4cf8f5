import { existsSync, readdirSync } from 'node:fs';
import type { ResourceModule, ResourceType } from '../../src/engine/resource-type.ts';

const root = new URL('../../src/resources/', import.meta.url);
const indexes = readdirSync(root)
  .map((name) => new URL(`${name}/index.ts`, root))
  .filter((url) => existsSync(url));
const modules = (await Promise.all(indexes.map((url) => import(url.pathname)))).flatMap(
  (exports) => Object.values(exports) as ResourceModule[],
);

export const registeredTypes: readonly ResourceType[] = modules.flatMap(({ types }) => types ?? []);
export const lookupKinds: ReadonlySet<string> = new Set(modules.flatMap(({ lookups }) => Object.keys(lookups ?? {})));
