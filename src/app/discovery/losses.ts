import type { LeafType } from '../../provider/resource-type.ts';
import type { JsonObject } from '../../runtime/json.ts';

// What only the state held, and so cannot be recovered from the cloud.

export interface Loss {
  readonly description: string;
  /** Creating the resource would wait for a guest or run something on it a second time, so it is recorded as done. */
  readonly isRecordedAsDone?: boolean;
}

const AGENT: Loss = {
  description: "Its agent's credentials are lost, so it gets no further software deployments until it is replaced.",
};
const SIGNALS: Loss = {
  description: 'The signals that it received are lost. It is recorded as complete, with no data.',
  isRecordedAsDone: true,
};
const DEPLOYMENT: Loss = {
  description: 'Its outputs are lost. It is recorded as done, and is not run again.',
  isRecordedAsDone: true,
};
const CREDENTIALS: Loss = {
  description: 'It gets a new URL or new credentials. Those that servers and alarms hold stop working.',
};

const BY_TYPE: Readonly<Record<string, (properties: JsonObject) => Loss | undefined>> = {
  'OS::Heat::RandomString': () => ({
    description: 'Its value is lost. It gets a new one, while servers that were given the old one still have that.',
  }),
  'OS::Nova::KeyPair': ({ save_private_key, public_key }) =>
    save_private_key && !public_key ? { description: 'Its private key is lost.' } : undefined,
  'OS::Nova::Server': ({ user_data_format }) => (user_data_format === 'SOFTWARE_CONFIG' ? AGENT : undefined),
  'OS::Heat::DeployedServer': () => AGENT,
  'OS::Heat::WaitCondition': () => SIGNALS,
  'OS::Heat::SwiftSignal': () => SIGNALS,
  'AWS::CloudFormation::WaitCondition': () => SIGNALS,
  'OS::Heat::SoftwareDeployment': () => DEPLOYMENT,
  'OS::Heat::StructuredDeployment': () => DEPLOYMENT,
  'OS::Heat::Stack': () => ({ description: 'The stack that it made is not looked for, so another is made.' }),
};

export function lossOf(type: LeafType, properties: JsonObject): Loss | undefined {
  if (Object.hasOwn(BY_TYPE, type.type)) return BY_TYPE[type.type]?.(properties);
  const hasSecrets =
    type.signals || type.secretReference || Object.values(type.attributes).some(({ secret }) => secret);
  return hasSecrets && !type.read ? CREDENTIALS : undefined;
}
