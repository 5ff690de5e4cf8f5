import { defineResource, type LeafType } from '../../../provider/resource-type.ts';
import { type Prop, type PropsOf, prop } from '../../../provider/schema-builders.ts';
import type { JsonObject } from '../../../runtime/json.ts';
import { toPlain } from '../../../template/value/plain.ts';
import { hasSecret } from '../../../template/value/value.ts';
import { configGroup, deploymentInterface, storedConfig } from './stored-config.ts';

function configType<T extends string | JsonObject>(
  type: string,
  doc: string,
  config: Prop<T | undefined>,
  empty: T,
): LeafType {
  const properties = { ...deploymentInterface, group: configGroup, config: prop.exact<unknown>(config) };
  return defineResource({
    type,
    doc,
    properties,
    ...storedConfig((_ctx, { config, ...rest }: PropsOf<typeof properties>) => ({
      ...rest,
      config: config ? (toPlain(config) as T) : empty,
      secret: config !== undefined && hasSecret(config),
    })),
  });
}

export const softwareConfig = configType(
  'OS::Heat::SoftwareConfig',
  "Stores a script or other text, for a server's user data or for a deployment.",
  prop.string({ doc: 'The text.' }),
  '',
);

export const structuredConfig = configType(
  'OS::Heat::StructuredConfig',
  'Stores a config that is data, not text, for tools that read JSON or YAML.',
  prop.map({ doc: 'The data.' }),
  {},
);
