const FAMILIES: Readonly<Record<string, string>> = {
  'AWS::CloudWatch': 'Alarm',
  'AWS::ElasticLoadBalancing': 'LoadBalancer',
  'AWS::RDS': 'DBInstance',
  'OS::Blazar': 'Host Lease',
  'OS::Ironic': 'Port',
  'OS::Magnum': 'BayModel Cluster ClusterTemplate',
  'OS::Manila': 'SecurityService Share ShareNetwork ShareType',
  'OS::Mistral': 'CronTrigger ExternalResource Workflow',
  'OS::Neutron':
    'Firewall FirewallPolicy FirewallRule FlowClassifier IKEPolicy IPsecPolicy IPsecSiteConnection L2Gateway ' +
    'L2GatewayConnection MeteringLabel MeteringRule NetworkGateway PortChain PortPair PortPairGroup TaaS::TapFlow ' +
    'TaaS::TapService VPNService',
  'OS::Trove': 'Cluster Instance',
  'OS::Zaqar': 'MistralTrigger Queue SignedQueueURL Subscription',
  'OS::Zun': 'Container',
};

/** Heat's types that are not built here. They are refused as such, and not as misspellings. */
export const UNSUPPORTED_TYPES: readonly string[] = Object.entries(FAMILIES).flatMap(([family, names]) =>
  names.split(' ').map((name) => `${family}::${name}`),
);
