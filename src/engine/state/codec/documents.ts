import * as v from 'valibot';
import type { DocumentRecord } from '../../../store/contracts/store.ts';
import { STATUSES } from '../heat-status.ts';
import { codec, jsonObject, optionalText } from './codec.ts';
import { actionCounts } from './operation.ts';

// The kinds of document that the engine keeps beside a root stack, and the bodies of the small ones.

/** A root stack's source. Its body is in `source.ts`. */
export const DEFINITION = 'definition';
/** What a nested stack was last asked to be. Its body is in `source.ts`. */
export const CHILD_DEFINITION = 'child-definition';
/** The data that a running adoption was given, as it was given. */
export const ADOPTION = 'adoption';
export const SNAPSHOT = 'snapshot';
export const UNANSWERED_CREATE = 'uncertain-create';

export const snapshotCodec = codec(
  'snapshot',
  v.object({
    name: v.nullable(v.string()),
    status: v.picklist(STATUSES),
    reason: v.nullable(v.string()),
    /** The source that the stack had, which is kept for as long as the snapshot is. */
    definitionId: v.string(),
    /** Absent in a snapshot that format 1 stored. */
    revision: v.optional(v.number()),
    /** The stack as it was, for showing. */
    data: jsonObject,
    /** Each resource's copy, and the type that made it, by resource path. */
    copies: v.record(v.string(), v.object({ type: v.string(), copy: jsonObject })),
  }),
);

export type Snapshot = ReturnType<typeof snapshotCodec.decode>;

export const snapshotOf = ({ body, id }: DocumentRecord): Snapshot => snapshotCodec.decode(body, id);

/** A create request that was sent and never answered, and may still take effect. */
export const unansweredCreateCodec = codec(
  'record of the unanswered create',
  v.object({
    /** The instance as it was then, because it may have left the stack since. */
    instance: v.object({
      id: v.string(),
      rootId: v.string(),
      stackId: v.string(),
      name: v.string(),
      physicalId: optionalText,
      status: v.string(),
      body: jsonObject,
    }),
    /** When to stop looking for the object. */
    until: v.number(),
    /** The id of the object that the instance came to use. It is no duplicate, even after the stack has dropped it. */
    keep: optionalText,
  }),
);

export type UnansweredCreate = ReturnType<typeof unansweredCreateCodec.decode>;

/** An operation that has ended, under the operation's id. These make up a stack's history. */
export const OPERATION = 'operation';

export const operationRecordCodec = codec(
  'history entry',
  v.object({
    id: v.string(),
    /** The stack's revision when the operation began. */
    revision: v.number(),
    verb: v.string(),
    user: optionalText,
    message: optionalText,
    counts: v.optional(actionCounts),
    startedAt: v.number(),
    endedAt: v.number(),
    result: v.picklist(['complete', 'failed', 'cancelled', 'superseded']),
    reason: optionalText,
    /** Who cancelled or superseded it, and with which operation. */
    endedBy: v.optional(v.object({ user: optionalText, verb: v.string() })),
    /** The source that the stack had. */
    definitionId: optionalText,
  }),
);

export type OperationRecord = ReturnType<typeof operationRecordCodec.decode>;

/** A worker's answer to a message that it refused. A message that is acknowledged without one was accepted. */
export const REFUSAL = 'refusal';

export const refusalIdOf = (rootId: string, messageId: number): string => `${rootId} ${messageId}`;

export const refusalCodec = codec(
  'answer to the request',
  v.object({
    kind: v.picklist(['stack-not-found', 'in-progress', 'not-supported', 'not-allowed', 'stale', 'invalid']),
    message: v.string(),
  }),
);

/** Why a request is refused. The application layer throws it as a `Refusal`. */
export type RefusalReason = ReturnType<typeof refusalCodec.decode>;
