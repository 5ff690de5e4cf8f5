import type { Destination } from '../../../provider/other-stacks.ts';
import { type PropsOf, prop } from '../../../provider/schema-builders.ts';

export const remoteStackProperties = {
  template: prop.string({ required: true, updatable: true, doc: "The text of the stack's template." }),
  parameters: prop.exact(prop.map({ updatable: true, default: {}, doc: 'Values for its parameters.' })),
  timeout: prop.integer({ updatable: true, doc: 'How many minutes an operation on it may take.' }),
  context: prop.mapOf(
    {
      region_name: prop.string({ doc: "The region; by default this stack's." }),
      credential_secret_id: prop.string({
        updatable: true,
        doc: 'A Barbican secret with the credentials to use, as JSON with the keys `auth_type` and `auth`.',
      }),
      ca_cert: prop.string({ updatable: true, doc: 'The certificate authority to trust there, as PEM text.' }),
      insecure: prop.boolean({ updatable: true, default: false, doc: 'Do not verify certificates there.' }),
    },
    { updatable: true, doc: 'Where it is made.' },
  ),
};

export type RemoteStackProperties = PropsOf<typeof remoteStackProperties>;

export type Located = { readonly context?: Partial<NonNullable<RemoteStackProperties['context']>> };

export const destinationOf = ({ context }: Located): Destination => ({
  region: context?.region_name || undefined,
  secretId: context?.credential_secret_id || undefined,
  caCert: context?.ca_cert || undefined,
  insecure: context?.insecure || undefined,
});

/** In a plan, a value that is not known yet is `undefined` under its key, while an unset one has no key. */
export const isDestinationKnown = (draft: Located): boolean =>
  !('context' in draft) ||
  (draft.context !== undefined && Object.values(draft.context).every((value) => value !== undefined));
