import type { Diagnostic } from '../../template/diagnostics/diagnostic.ts';
import { registryOf } from '../../template/environment/registry.ts';
import type { ParameterDefinition, ResourceDefinition, Template } from '../../template/model/model.ts';
import type { Binding, ParsedSource } from '../source/parsed-source.ts';

function mismatches(facade: Template, provider: Template, type: string, { environment }: Binding): string[] {
  const isRequired = ({ name, default: fallback }: ParameterDefinition): boolean =>
    fallback === undefined && !environment.parameterDefaults.has(name);
  const found: string[] = [];
  for (const [name, promised] of facade.parameters) {
    const taken = provider.parameters.get(name);
    if (!taken && isRequired(promised)) found.push(`Required property ${name} for facade ${type} missing in provider`);
    if (taken && taken.type !== promised.type)
      found.push(
        `Property ${name} type mismatch between facade ${type} (${promised.type}) and provider (${taken.type})`,
      );
  }
  for (const [name, taken] of provider.parameters)
    if (isRequired(taken) && !facade.parameters.has(name))
      found.push(`Provider requires property ${name} unknown in facade ${type}`);
  for (const name of facade.outputNames)
    if (!provider.outputNames.includes(name)) found.push(`Attribute ${name} for facade ${type} missing in provider`);
  return found;
}

/**
 * Checks a template that `resource_registry` maps to one resource only. It must have the parameters and outputs of the
 * template that its type stands for everywhere else, which Heat calls the facade.
 */
export function facadeFaults(parsedSource: ParsedSource, binding: Binding, resource: ResourceDefinition): Diagnostic[] {
  const { implementation, type, typeSpan: span } = resource;
  if (implementation.kind !== 'template' || implementation.file === type) return [];
  const usual = registryOf(binding.environment.registry).resolve(type, '', () => true);
  if (usual.kind !== 'template' || usual.file === type || usual.file === implementation.file) return [];
  const [facade, provider] = [usual, implementation].map(
    ({ file }) => parsedSource.childTemplate({ file }, binding.stack.template).value,
  );
  const messages = facade && provider ? mismatches(facade, provider, type, binding) : [];
  return messages.map((message) => ({ severity: 'error', code: 'facade-mismatch', message, span }));
}
