import { type Checked, isError } from '../../template/diagnostics/diagnostic.ts';
import { DEFAULT_LIMITS } from '../../template/limits.ts';
import { checkProperties } from '../../template/schema/properties.ts';
import type { PropertySchema } from '../../template/schema/schema.ts';
import { map, NULL, type Value } from '../../template/value/value.ts';

/** Converts and checks a value as if it were a property with this schema. Null becomes the type's empty value. */
export function readAs(name: string, schema: Omit<PropertySchema, 'doc'>, given: Value, owner: string): Checked<Value> {
  const options = { typeName: owner, limits: DEFAULT_LIMITS, nullAsEmpty: true };
  const { value, diagnostics } = checkProperties({ [name]: { ...schema, doc: '' } }, map([[name, given]]), options);
  return { value: value.entries.get(name) ?? NULL, diagnostics: diagnostics.filter(isError) };
}
