import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ResourceModule } from '../engine/resource-type.ts';
import { Refusal } from './errors.ts';

/** A file, or else a package that is installed where the user is. */
function locate(name: string, cwd: string): string {
  const path = resolve(cwd, name);
  try {
    return createRequire(join(cwd, 'plugin')).resolve(existsSync(path) ? path : name);
  } catch {
    throw new Refusal('invalid', `The plug-in ${name} is neither a file nor a package that can be found from ${cwd}.`);
  }
}

function isResourceModule(candidate: unknown): candidate is ResourceModule {
  const { types } = Object(candidate);
  const isType = (type: unknown): boolean => {
    const { type: name, kind, properties } = Object(type);
    return typeof name === 'string' && (kind === 'leaf' || kind === 'composite') && typeof properties === 'object';
  };
  return Array.isArray(types) && types.every(isType);
}

async function loadPlugin(name: string, cwd: string): Promise<ResourceModule> {
  const exported = await import(pathToFileURL(locate(name, cwd)).href).catch((error: unknown) => {
    throw new Refusal(
      'invalid',
      `The plug-in ${name} cannot be loaded: ${error instanceof Error ? error.message : error}`,
    );
  });
  const found = [exported.default, exported].find(isResourceModule);
  if (found) return found;
  throw new Refusal('invalid', `The plug-in ${name} must export "types": a list of what defineResource returns.`);
}

/** Loads plug-ins by path or package name; modules that are already loaded pass through. */
export function loadPlugins(
  plugins: readonly (string | ResourceModule)[] = [],
  cwd: string = process.cwd(),
): Promise<ResourceModule[]> {
  return Promise.all(plugins.map((plugin) => (typeof plugin === 'string' ? loadPlugin(plugin, cwd) : plugin)));
}
