import * as v from 'valibot';
import { codec } from './codec.ts';

/** A trust that a server is about to make or replace, so that no stack may have it. */
export const UNSETTLED_TRUST = 'unsettled-trust';

const common = {
  rootId: v.string(),
  /** The process that wrote the entry. */
  process: v.string(),
};

/** The trust is found by its id, or by the user and the expiry that it was requested with. */
export const unsettledTrustCodec = codec(
  'record of the trust',
  v.union([
    v.object({ ...common, id: v.string() }),
    v.object({ ...common, trustor: v.string(), expiresAt: v.number() }),
  ]),
);

export type UnsettledTrust = ReturnType<typeof unsettledTrustCodec.decode>;
