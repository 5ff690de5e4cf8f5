import * as v from 'valibot';
import { codec, optionalFlag, optionalNumber, optionalText, texts } from './codec.ts';

export const moveBatch = v.array(v.object({ from: texts, to: texts }));

export const moveLogEntry = v.object({
  revision: v.number(),
  moves: moveBatch,
  otherStack: optionalText,
  isReversal: optionalFlag,
});

export const transfer = v.object({
  id: v.string(),
  from: v.object({ id: v.string(), name: v.string(), revision: v.number() }),
  moves: moveBatch,
});

export const offer = v.object({
  id: v.string(),
  to: v.object({ id: v.string(), name: v.string() }),
  operationId: v.string(),
  moves: moveBatch,
  user: optionalText,
});

export const departure = v.object({ path: texts, to: optionalText });

export const claim = v.object({
  path: texts,
  implementation: v.string(),
  physicalId: v.string(),
  isProtected: optionalFlag,
});

/** An object that the stack owned and has left in the cloud, under its instance's id. Going back takes it in again. */
export const LEFT_OBJECT = 'left-object';

export const leftObjectCodec = codec(
  'record of the object that was left in the cloud',
  v.object({
    ...claim.entries,
    /** The revision that let it go. */
    revision: v.number(),
    importedAt: optionalNumber,
    /** The user named it to be left, with `forget` or `down --retain`. */
    isForgotten: optionalFlag,
  }),
);

export const resourceAddress = v.object({ stackId: v.string(), stackName: v.string(), name: v.string() });

/** Proof that a transfer was accepted, under the transfer's id. It is committed together with the resources. */
export const RECEIPT = 'transfer-receipt';

export const receiptCodec = codec('receipt of the move', v.object({}));

/** Where a moved resource is now, under its instance's id. Its key is `forwardingKey` of its first address. */
export const FORWARDING = 'moved-resource';

export const forwardingKey = (stackId: string, name: string): string => `${stackId} ${name}`;

export const forwardingCodec = codec('new place of the resource', v.object({ stackId: v.string(), name: v.string() }));
