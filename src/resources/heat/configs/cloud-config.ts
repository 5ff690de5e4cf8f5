import { defineResource } from '../../../provider/resource-type.ts';
import { type PropsOf, prop } from '../../../provider/schema-builders.ts';
import { writeYaml } from '../../../template/parse/write-yaml.ts';
import { hasSecret, map } from '../../../template/value/value.ts';
import { storedConfig } from './stored-config.ts';

const properties = { cloud_config: prop.exact(prop.map({ doc: "cloud-init's settings." })) };

export const cloudConfig = defineResource({
  type: 'OS::Heat::CloudConfig',
  doc: "Stores settings for cloud-init as a `#cloud-config` document, for a server's user data.",
  properties,
  ...storedConfig((_ctx, { cloud_config = map() }: PropsOf<typeof properties>) => ({
    config: `#cloud-config\n${writeYaml(cloud_config)}`,
    secret: hasSecret(cloud_config),
  })),
});
