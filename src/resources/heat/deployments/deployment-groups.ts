import { type CompositeType, defineComposite } from '../../../provider/composite-type.ts';
import type { LeafType } from '../../../provider/resource-type.ts';
import { type Props, prop } from '../../../provider/schema-builders.ts';
import type { Json } from '../../../runtime/json.ts';
import { fromPlain } from '../../../template/value/plain.ts';
import { selectPath } from '../../../template/value/select-path.ts';
import { string, UNKNOWN, type Value } from '../../../template/value/value.ts';
import { nameOf, ofEach } from '../groups/attributes.ts';
import { checkSize, childOf, definitionOf, fieldOf, sampleOf } from '../groups/members.ts';
import { batchPolicies, policyBatches } from '../groups/rolling.ts';
import { STANDARD_OUTPUTS } from './deployment-outputs.ts';
import { deploymentProperties, softwareDeployment, structuredDeployment, structuredProperties } from './deployments.ts';

/** Makes every property exact, so that members get the values with their "secret" and "not known yet" marks. */
const exactly = (schemas: Props): Props =>
  Object.fromEntries(Object.entries(schemas).map(([name, schema]) => [name, prop.exact(schema)]));

function deploymentGroup(member: LeafType, shared: Props): CompositeType {
  return defineComposite({
    type: `${member.type}Group`,
    doc: `One \`${member.type}\` for each of several servers. An output's attribute has its value for each, by name.`,
    properties: exactly({
      servers: prop.map({ required: true, updatable: true, doc: 'Server ids, under names of your choice.' }),
      ...shared,
    }),
    updatePolicy: {
      batch_create: batchPolicies.batch_create,
      rolling_update: { ...batchPolicies.batch_create, doc: batchPolicies.rolling_update.doc },
    },
    attributes: {
      deploy_stdouts: { type: 'map', doc: 'What the config wrote to standard output, by server name.' },
      deploy_stderrs: { type: 'map', doc: 'What it wrote to standard error, by server name.' },
      deploy_status_codes: { type: 'map', doc: 'Its exit status, by server name.' },
    },
    openAttributes: true,

    expand(ctx, properties) {
      const { servers = UNKNOWN, ...given } = properties as Record<string, Value | undefined>;
      const define = (server: Value): Value =>
        definitionOf({ type: string(member.type), properties: definitionOf({ ...given, server }) });
      if (servers.kind !== 'map') return sampleOf(define(UNKNOWN));
      checkSize(ctx, servers.entries.size, define(UNKNOWN));
      const wanted = new Map(Array.from(servers.entries.keys(), (name) => [name, define(fieldOf(servers, name))]));
      const rolling = ctx.updatePolicy.rolling_update as object | undefined;
      const updatePolicy = {
        ...ctx.updatePolicy,
        rolling_update: rolling && ({ ...rolling, min_in_service: 0 } as Json),
      };
      return {
        child: childOf(wanted),
        batches: policyBatches({ ...ctx, updatePolicy }, { wanted, present: ctx.members ?? [] }),
      };
    },

    async attribute(child, path) {
      const name = nameOf(path);
      const ofMember = STANDARD_OUTPUTS.find((output) => `${output}s` === name) ?? name;
      return selectPath(await ofEach(child, child.members, [fromPlain(ofMember)], 'map'), path.slice(1));
    },
  });
}

const groups = [
  deploymentGroup(softwareDeployment, deploymentProperties),
  deploymentGroup(structuredDeployment, { ...deploymentProperties, ...structuredProperties }),
];

const pluralOf = (name: string): string => name.replace(/Group$/, 's');

export const deploymentGroups: readonly CompositeType[] = groups.flatMap((group) => [
  { ...group, formerName: pluralOf(group.type) },
  { ...group, type: pluralOf(group.type), support: 'HIDDEN', successor: group.type },
]);
