import { defineResource } from '../../../provider/resource-type.ts';
import { prop } from '../../../provider/schema-builders.ts';
import { serverProperties } from '../../nova/server/schema.ts';
import { idOf } from '../configs/stored-config.ts';
import {
  agentAttribute,
  changesChannel,
  channelHandlers,
  channelProblems,
  closeFeed,
  openChannel,
  refreshFeed,
} from './server-channel.ts';

export const deployedServer = defineResource({
  type: 'OS::Heat::DeployedServer',
  doc: 'Stands for a machine that exists already, so that software can be deployed to it.',
  properties: {
    name: prop.string({ updatable: true, doc: 'What to call it.' }),
    metadata: prop.map({
      updatable: true,
      support: 'DEPRECATED',
      doc: 'Has no meaning without Nova.',
      refused: "no Nova server would hold it; use the resource's own metadata section",
    }),
    software_config_transport: serverProperties.software_config_transport,
    deployment_swift_data: serverProperties.deployment_swift_data,
  },
  attributes: {
    name: { type: 'string', doc: 'Its name.', get: ({ ctx, properties }) => properties.name || ctx.physicalName },
    os_collect_config: agentAttribute,
  },
  preflight: (world, { software_config_transport }) => channelProblems(world, software_config_transport),

  create: idOf,
  recover: async (ctx) => [idOf(ctx)],
  async ready(ctx, properties) {
    await openChannel(ctx, properties);
    await refreshFeed(ctx);
  },
  async update(ctx, { after, changed }) {
    if (!changesChannel(changed)) return;
    await openChannel(ctx, after);
    await refreshFeed(ctx);
  },
  delete: closeFeed,
  ...channelHandlers,
});
