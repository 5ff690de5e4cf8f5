import type { ResourceModule } from '../../provider/resource-type.ts';
import { container } from './container.ts';

export default { types: [container] } satisfies ResourceModule;
