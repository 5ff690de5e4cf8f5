import { TypeRegistry } from '../engine/index.ts';
import type { ResourceModule } from '../provider/resource-type.ts';
import { builtInModules } from '../resources/index.ts';
import type { StackSource } from '../template/model/model.ts';

/**
 * The built-in types and those of the plug-ins, which may replace built-in ones. With `source`, built-in modules that it
 * does not mention are not loaded, so a type whose name it computes may be missing.
 */
export async function loadTypes(plugins: readonly ResourceModule[] = [], source?: StackSource): Promise<TypeRegistry> {
  const texts = source && [
    ...[source.template, ...source.environments].map(({ text }) => text),
    ...source.files.values(),
  ];
  return new TypeRegistry([...(await builtInModules(texts)), ...plugins]);
}
