import type { ResourceModule } from '../../provider/resource-type.ts';
import { ikePolicy, ipsecPolicy } from './policies.ts';
import { siteConnection } from './site-connection.ts';
import { vpnService } from './vpn-service.ts';

export default { types: [vpnService, ikePolicy, ipsecPolicy, siteConnection] } satisfies ResourceModule;
