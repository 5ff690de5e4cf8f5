import { defineResource } from '../../../provider/resource-type.ts';
import { must, type PropsOf, prop } from '../../../provider/schema-builders.ts';
import type { JsonObject } from '../../../runtime/json.ts';
import { toPlain } from '../../../template/value/plain.ts';
import { hasSecret, type Value } from '../../../template/value/value.ts';
import { deploymentInterface, storedConfig } from '../configs/stored-config.ts';

const fields = {
  actions: prop.listOf(prop.string({ doc: 'An action, such as CREATE or SUSPEND.' }), {
    default: ['CREATE', 'UPDATE'],
    constraints: [must.length(1)],
    doc: 'The actions of a deployment at which this config is applied.',
  }),
  config: prop.exact(prop.string({ doc: 'The script or other text.' })),
  tool: prop.string({ required: true, doc: 'Which hook on the server applies it, such as `script`.' }),
};

const properties = {
  ...deploymentInterface,
  configs: prop.listOf(prop.mapOf(fields, { doc: 'One config.' }), {
    required: true,
    constraints: [must.length(1)],
    doc: 'The configs; no action may have two.',
  }),
};

const plain = (text: Value | undefined): JsonObject[string] => (text ? toPlain(text) : null);

export const softwareComponent = defineResource({
  type: 'OS::Heat::SoftwareComponent',
  doc: "Stores the configs for the different actions of one piece of software's deployment.",
  properties,
  validate({ configs = [] }) {
    const actions = configs.flatMap((each) => [...new Set(each?.actions)]).filter((action) => action !== undefined);
    const twice = actions.find((action, index) => actions.indexOf(action) < index);
    const message = `Defining more than one configuration for the same action (${twice}) is not allowed.`;
    return twice === undefined ? [] : [{ path: ['configs'], message }];
  },
  ...storedConfig((_ctx, { configs, ...rest }: PropsOf<typeof properties>) => ({
    ...rest,
    group: 'component',
    config: { configs: configs.map(({ actions, config, tool }) => ({ actions, config: plain(config), tool })) },
    secret: configs.some(({ config }) => config !== undefined && hasSecret(config)),
  })),
});
