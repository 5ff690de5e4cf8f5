import type { ResourceModule } from '../../provider/resource-type.ts';
import { certificateContainer, genericContainer, rsaContainer } from './containers.ts';
import { order } from './order.ts';
import { secret } from './secret.ts';
import { referenceLookup } from './stored.ts';

export default {
  types: [secret, order, genericContainer, certificateContainer, rsaContainer],
  lookups: { 'barbican.secret': referenceLookup('secret'), 'barbican.container': referenceLookup('container') },
} satisfies ResourceModule;
