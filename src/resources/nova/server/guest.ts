import type { LeafType, Problem } from '../../../provider/resource-type.ts';
import {
  agentAttribute,
  changesChannel,
  channelHandlers,
  channelProblems,
  closeFeed,
  openChannel,
  refreshFeed,
} from '../../heat/deployments/server-channel.ts';
import type { ServerProperties } from './schema.ts';

const hasAgent = (properties: { user_data_format?: string }): boolean =>
  properties.user_data_format === 'SOFTWARE_CONFIG';

/** Many servers use SOFTWARE_CONFIG only to take a config as user data, so this is an error only for a deployment. */
const asWarning = (problem: Problem): Problem => ({
  ...problem,
  severity: 'warning',
  message: `it will get no software deployments: ${problem.message}`,
});

/** Extends the server type with the channel through which the guest's agent gets its software deployments. */
export function withGuest(type: LeafType): LeafType {
  const server = type as unknown as LeafType<ServerProperties>;
  const whole: LeafType<ServerProperties> = {
    ...server,
    attributes: { ...server.attributes, os_collect_config: agentAttribute },
    async preflight(world, properties) {
      const transport = properties.software_config_transport;
      const problems = hasAgent(properties) ? await channelProblems(world, transport) : [];
      const own = (await server.preflight?.(world, properties)) ?? [];
      return [...own, ...(transport === 'POLL_SERVER_CFN' ? problems.map(asWarning) : problems)];
    },
    async create(ctx, properties) {
      if (hasAgent(properties)) await openChannel(ctx, properties, 'ec2');
      return server.create(ctx, properties);
    },
    async ready(ctx, properties) {
      await refreshFeed(ctx);
      return server.ready?.(ctx, properties);
    },
    async update(ctx, change) {
      if (hasAgent(change.after) && changesChannel(change.changed)) {
        await openChannel(ctx, change.after, 'ec2');
        await refreshFeed(ctx);
      }
      return server.update?.(ctx, change);
    },
    async delete(ctx, properties) {
      await server.delete?.(ctx, properties);
      await closeFeed(ctx);
    },
    ...channelHandlers,
    async adopt(ctx, properties, entry) {
      await server.adopt?.(ctx, properties, entry);
      await channelHandlers.adopt(ctx, properties, entry);
    },
  };
  return whole as unknown as LeafType;
}
