import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { ResourceModule, ResourceType } from '../provider/resource-type.ts';
import { Refusal } from './errors.ts';

const LIFECYCLE = ['create', 'recover', 'delete'];

function isResourceModule(candidate: unknown): candidate is ResourceModule {
  const { types } = Object(candidate);
  const isType = (type: unknown): boolean => {
    const { type: name, kind, properties } = Object(type);
    return typeof name === 'string' && (kind === 'leaf' || kind === 'composite') && typeof properties === 'object';
  };
  return Array.isArray(types) && types.every(isType);
}

const GROUPS = { suspension: ['suspend', 'resume'], snapshots: ['create', 'delete'], signals: ['receive'] };

/** Plug-ins are not type-checked, so this finds the first handler that a type must have and lacks. */
function missingPartOf(type: ResourceType): string | undefined {
  const needed = type.kind === 'composite' ? ['expand', 'attribute'] : type.local ? ['create'] : LIFECYCLE;
  const missing = needed.find((handler) => typeof Reflect.get(type, handler) !== 'function');
  if (missing) return `${type.type} needs a "${missing}" handler`;
  for (const [name, handlers] of Object.entries(GROUPS)) {
    const group = Reflect.get(type, name);
    const lacking = group && handlers.find((handler) => typeof group[handler] !== 'function');
    if (lacking) return `${type.type} needs a "${name}.${lacking}" handler`;
  }
  return typeof type.doc === 'string' ? undefined : `${type.type} needs a "doc"`;
}

/**
 * Compiles and runs a file, or else a package that is installed where the user is. Its `brazier` is the one that is
 * running, even with another copy beside it, because the engine knows `pending` and errors by their classes.
 */
async function evaluate(name: string, cwd: string): Promise<Record<string, unknown>> {
  const [{ createJiti }, brazier] = await Promise.all([import('jiti'), import('../exports.ts')]);
  // The cache would be in a folder that all users share.
  const jiti = createJiti(join(cwd, 'plugin'), { virtualModules: { brazier }, fsCache: false });
  const path = resolve(cwd, name);
  const url = jiti.esmResolve(existsSync(path) ? path : name, { try: true });
  if (!url?.startsWith('file:')) throw new Error(`it is neither a file nor a package that can be found from ${cwd}`);
  const filename = fileURLToPath(url);
  // Loaded asynchronously, JavaScript would go to Node, which finds its own `brazier`.
  return Object(jiti.evalModule(await readFile(filename, 'utf8'), { filename, async: false, forceTranspile: true }));
}

async function loadPlugin(name: string, cwd: string): Promise<ResourceModule> {
  const refusal = (why: unknown): Refusal => new Refusal('invalid', `The plug-in ${name} cannot be loaded: ${why}`);
  const exported = await evaluate(name, cwd).catch((error: unknown) => {
    throw refusal(error instanceof Error ? error.message : error);
  });
  const found = [exported.default, exported].find(isResourceModule);
  if (!found) throw refusal('it must export "types", a list of what defineResource returns');
  const faults = found.types.flatMap((type) => missingPartOf(type) ?? []);
  if (faults.length > 0) throw refusal(faults.join('; '));
  return found;
}

/** Loads plug-ins by path or package name; modules that are already loaded pass through. */
export async function loadPlugins(
  plugins: readonly (string | ResourceModule)[] = [],
  cwd: string = process.cwd(),
): Promise<ResourceModule[]> {
  if (plugins.length === 0) return [];
  const { upgradePlugin } = await import('../compat.ts');
  const loaded = await Promise.all(plugins.map((each) => (typeof each === 'string' ? loadPlugin(each, cwd) : each)));
  return loaded.map(upgradePlugin);
}
