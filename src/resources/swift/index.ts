import { notGenerated } from '../../provider/discovery.ts';
import type { ResourceModule } from '../../provider/resource-type.ts';
import { container } from './container.ts';

export default {
  types: [container],
  async discover(project) {
    const containers = await project.list('swift', '/', { key: '', query: { format: 'json' } });
    return containers.map(({ name }) => notGenerated(container.type, 'container', { id: String(name), name }));
  },
} satisfies ResourceModule;
