import type { Context, ObjectContext } from '../../../provider/context.ts';
import type { SoftwareConfig } from '../../../provider/host.ts';
import { Exact, type LeafType } from '../../../provider/resource-type.ts';
import { must, prop } from '../../../provider/schema-builders.ts';
import { isoTime } from '../../../runtime/clock.ts';
import type { JsonObject } from '../../../runtime/json.ts';
import { orThrow } from '../../../template/diagnostics/diagnostic.ts';
import type { PropertySchema } from '../../../template/schema/schema.ts';
import { fromPlain, toPlain } from '../../../template/value/plain.ts';
import { markSecret } from '../../../template/value/value.ts';
import { readAs } from '../typed-value.ts';

export const UNGROUPED = 'Heat::Ungrouped';

export const configGroup = prop.string({
  default: UNGROUPED,
  doc: 'Which hook on the server applies it, such as `script`.',
});

const PARAMETER_TYPES: Record<string, PropertySchema['type']> = {
  String: 'string',
  Number: 'number',
  CommaDelimitedList: 'list',
  Json: 'map',
  Boolean: 'boolean',
};

const parameterFields = {
  name: prop.string({ required: true, doc: 'Its name.' }),
  description: prop.string({ doc: 'What it is for.' }),
  type: prop.string({
    default: 'String',
    constraints: [must.oneOf(...Object.keys(PARAMETER_TYPES))],
    doc: 'The type of its value.',
  }),
};

/** The properties of every config type that a software deployment can apply. */
export const deploymentInterface = {
  options: prop.map({ doc: 'Settings for the tool that applies it.' }),
  inputs: prop.listOf(
    prop.mapOf(
      {
        ...parameterFields,
        default: prop.any({ doc: 'Its value where a deployment gives none.' }),
        replace_on_change: prop.boolean({ default: false, doc: 'A change of its value replaces the deployment.' }),
      },
      { doc: 'One input.' },
    ),
    { doc: 'The values that a deployment passes in.' },
  ),
  outputs: prop.listOf(
    prop.mapOf(
      {
        ...parameterFields,
        error_output: prop.boolean({ default: false, doc: 'If it has a value, the deployment has failed.' }),
      },
      { doc: 'One output.' },
    ),
    { doc: 'The values that the server reports back.' },
  ),
};

export interface ConfigContent extends Partial<Pick<SoftwareConfig, 'group' | 'inputs' | 'outputs' | 'options'>> {
  readonly config: SoftwareConfig['config'];
  /** The config contains a secret, so its `config` attribute is masked. */
  readonly secret: boolean;
}

/** Whether the config with this id, made by a resource under the same root stack, holds a secret. */
export const holdsSecret = (ctx: Context, id: string): boolean => ctx.peer(id)?.memo.get('secret') === true;

/** An id derived from the marker, which is committed before the create, so recovery can compute the id again. */
export const idOf = ({ marker }: Context): string =>
  marker.slice(-32).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');

/** An input as Heat stores it: the default has the input's type, and `replace_on_change` appears only if set. */
export function storedInput({ replace_on_change, ...input }: JsonObject): JsonObject {
  const type = PARAMETER_TYPES[input.type as string] ?? 'string';
  const schema = { type, convertible: true };
  const typed =
    input.default === ''
      ? ''
      : toPlain(orThrow(readAs('default', schema, fromPlain(input.default), `input ${input.name}`)));
  return { ...described(input), default: typed, ...(replace_on_change && { replace_on_change }) };
}

const described = (parameter: JsonObject): JsonObject => ({ description: '', ...parameter });

/** A software config in the format of Heat's API. */
export function configView({
  id,
  name,
  group,
  config,
  inputs,
  outputs,
  options,
  createdAt,
}: SoftwareConfig): JsonObject {
  return { id, name, group, config, inputs, outputs, options, creation_time: isoTime(createdAt) };
}

async function read({ host, id }: ObjectContext): Promise<JsonObject | undefined> {
  const found = await host.configs.get(id);
  return found && configView(found);
}

/** The lifecycle of a type that is one immutable software config. */
export function storedConfig<P>(
  content: (ctx: Context, properties: P) => ConfigContent | Promise<ConfigContent>,
): Pick<LeafType<P, JsonObject>, 'attributes' | 'recover' | 'create' | 'adopt' | 'read' | 'delete'> {
  async function store(ctx: Context, id: string, properties: P): Promise<string> {
    const {
      config,
      secret,
      group = UNGROUPED,
      inputs = [],
      outputs = [],
      options = {},
    } = await content(ctx, properties);
    if (secret) await ctx.memo.set('secret', true);
    const declared = { inputs: inputs.map(storedInput), outputs: outputs.map(described) };
    await ctx.host.configs.put({
      id,
      name: ctx.physicalName,
      createdAt: ctx.clock.now(),
      group,
      config,
      options,
      ...declared,
    });
    return id;
  }
  return {
    attributes: {
      config: {
        type: 'string',
        doc: 'The config as it is stored.',
        async get({ ctx, read }) {
          const value = fromPlain((await read()).config);
          return new Exact(ctx.memo.get('secret') ? markSecret(value) : value);
        },
      },
    },
    recover: async (ctx) => ((await ctx.host.configs.get(idOf(ctx))) ? [idOf(ctx)] : []),
    create: (ctx, properties) => store(ctx, idOf(ctx), properties),
    async adopt(ctx, properties) {
      if (!(await read(ctx))) await store(ctx, ctx.id, properties);
    },
    read,
    delete: ({ host, id }) => host.configs.delete(id),
  };
}
