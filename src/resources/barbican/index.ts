import { notGenerated } from '../../provider/discovery.ts';
import type { ResourceModule } from '../../provider/resource-type.ts';
import { certificateContainer, genericContainer, rsaContainer } from './containers.ts';
import { order } from './order.ts';
import { secret } from './secret.ts';
import { referenceLookup } from './stored.ts';

export default {
  types: [secret, order, genericContainer, certificateContainer, rsaContainer],
  lookups: { 'barbican.secret': referenceLookup('secret'), 'barbican.container': referenceLookup('container') },
  async discover(project) {
    const [secrets, containers] = await Promise.all([
      project.list('barbican', '/secrets'),
      project.list('barbican', '/containers'),
    ]);
    const containerTypes: Record<string, string> = { rsa: rsaContainer.type, certificate: certificateContainer.type };
    return [
      ...secrets.map(({ secret_ref, name }) => notGenerated(secret.type, 'secret', { id: String(secret_ref), name })),
      ...containers.map(({ container_ref, name, type }) =>
        notGenerated(containerTypes[String(type)] ?? genericContainer.type, 'secret container', {
          id: String(container_ref),
          name,
        }),
      ),
    ];
  },
} satisfies ResourceModule;
