import type { Siblings } from '../../provider/type-schema.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { TemplateError } from '../../template/diagnostics/diagnostic.ts';
import type { Limits } from '../../template/limits.ts';
import type { BoundStack, ResourceDefinition, ResourceView } from '../../template/model/model.ts';
import { string, UNKNOWN } from '../../template/value/value.ts';
import type { ParsedSource } from '../source/parsed-source.ts';
import { checkedProperties, forHandlers } from '../source/properties.ts';

const PLACEHOLDER_PREFIX = 'resource:';

const placeholders: ResourceView = { reference: (name) => string(PLACEHOLDER_PREFIX + name), attribute: () => UNKNOWN };

export const placeholderFor = (name: string): string => PLACEHOLDER_PREFIX + name;

/** Finds a stack's resources by the placeholders that `get_resource` gives before anything exists. */
export function peersOf(stack: BoundStack, parsedSource: ParsedSource, limits: Limits): Siblings['peer'] {
  const drafts = new Map<string, { type: string; properties: JsonObject } | undefined>();
  const draftOf = (resource: ResourceDefinition): { type: string; properties: JsonObject } | undefined => {
    const type = parsedSource.typeOf(resource).value;
    if (!type) return undefined;
    try {
      const given = checkedProperties(type, resource, stack.evaluate(resource.properties, placeholders), limits).value;
      return { type: type.type, properties: forHandlers(type.properties, given) };
    } catch (error) {
      // The error is reported when the resource itself is planned or applied.
      if (error instanceof TemplateError) return undefined;
      throw error;
    }
  };
  return (reference) => {
    const resource =
      reference?.startsWith?.(PLACEHOLDER_PREFIX) && stack.resources.get(reference.slice(PLACEHOLDER_PREFIX.length));
    if (!resource) return undefined;
    if (!drafts.has(resource.name)) drafts.set(resource.name, draftOf(resource));
    return drafts.get(resource.name);
  };
}
