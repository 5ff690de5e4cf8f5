import { type Context, ResourceFailure } from '../../engine/context.ts';
import type { LeafType } from '../../engine/resource-type.ts';
import { fromPlain } from '../../template/plain.ts';
import { type MapValue, map } from '../../template/value.ts';
import type { ServerProperties } from './server-schema.ts';

/** What a guest's agents are told in its user data. */
export interface GuestBoot {
  /** Becomes `cfn-init-data`. */
  readonly metadata: MapValue;
  /** Where heat-cfntools fetch later versions of it, if anything serves them. */
  readonly metadataUrl?: string;
}

const COLLECT_CONFIG = { collectors: ['ec2', 'local'] };

/** Asked before each request that carries user data. */
export async function guestBoot(ctx: Context, { user_data_format }: ServerProperties): Promise<GuestBoot> {
  const declared = ctx.metadata.kind === 'map' ? ctx.metadata : map();
  if (user_data_format !== 'SOFTWARE_CONFIG') return { metadata: declared };
  if (declared.entries.has('deployments')) {
    throw new ResourceFailure('the metadata of a SOFTWARE_CONFIG server cannot have the key "deployments"');
  }
  const added = [
    ['deployments', fromPlain([])],
    ['os-collect-config', fromPlain(COLLECT_CONFIG)],
  ] as const;
  return { metadata: map([...declared.entries, ...added]) };
}

/** Adds to the server's type what concerns the software inside it. */
export function withGuest(server: LeafType): LeafType {
  return {
    ...server,
    attributes: {
      ...server.attributes,
      os_collect_config: {
        type: 'map',
        doc: 'The settings of the agent that fetches its software deployments.',
        get: ({ properties }) => (properties.user_data_format === 'SOFTWARE_CONFIG' ? COLLECT_CONFIG : {}),
      },
    },
  };
}
