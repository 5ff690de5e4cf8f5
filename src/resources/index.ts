import type { ResourceModule } from '../provider/resource-type.ts';
import retired from './retired.ts';

type Entry = readonly [typeNames: RegExp, load: () => Promise<{ default: ResourceModule }>];

/** Each built-in module, with a pattern that matches all of its types' names. To add a service, add its line. */
const BUILT_IN: readonly Entry[] = [
  [/OS::Aodh/, () => import('./aodh/index.ts')],
  [/AWS::|OS::Heat::InstanceGroup/, () => import('./aws/index.ts')],
  [/AWS::(CloudWatch|ElasticLoadBalancing|RDS)::/, () => import('./aws/managed/index.ts')],
  [/OS::Barbican/, () => import('./barbican/index.ts')],
  [/OS::Blazar/, () => import('./blazar/index.ts')],
  [/OS::Cinder/, () => import('./cinder/index.ts')],
  [/OS::Designate/, () => import('./designate/index.ts')],
  [/OS::Glance/, () => import('./glance/index.ts')],
  [/OS::Heat/, () => import('./heat/index.ts')],
  [
    /WaitCondition|SwiftSignal|Deploy|SoftwareComponent|AccessPolicy|::IAM|Heat::Stack/,
    () => import('./heat/guests.ts'),
  ],
  [/OS::Ironic/, () => import('./ironic/index.ts')],
  [/OS::Keystone/, () => import('./keystone/index.ts')],
  [/::L2Gateway/, () => import('./l2gw/index.ts')],
  [/OS::Magnum/, () => import('./magnum/index.ts')],
  [/OS::Manila/, () => import('./manila/index.ts')],
  [/::Metering/, () => import('./metering/index.ts')],
  [/OS::Mistral/, () => import('./mistral/index.ts')],
  [/OS::Neutron|OS::Nova::FloatingIP/, () => import('./neutron/index.ts')],
  [/OS::Nova/, () => import('./nova/index.ts')],
  [/OS::Octavia/, () => import('./octavia/index.ts')],
  [/::FlowClassifier|::PortChain|::PortPair/, () => import('./sfc/index.ts')],
  [/OS::Swift/, () => import('./swift/index.ts')],
  [/OS::Trove/, () => import('./trove/index.ts')],
  [/OS::Zaqar/, () => import('./zaqar/index.ts')],
  [/::TaaS/, () => import('./taas/index.ts')],
  [/::VPNService|::IKEPolicy|::IPsec/, () => import('./vpnaas/index.ts')],
  [/OS::Zun/, () => import('./zun/index.ts')],
];

/** Loads the built-in modules: all of them, or only those whose types these texts mention. */
export async function builtInModules(mentionedIn?: readonly string[]): Promise<ResourceModule[]> {
  const wanted = BUILT_IN.filter(([typeNames]) => mentionedIn?.some((text) => typeNames.test(text)) ?? true);
  return [retired, ...(await Promise.all(wanted.map(async ([, load]) => (await load()).default)))];
}
