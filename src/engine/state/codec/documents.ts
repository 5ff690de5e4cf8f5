import * as v from 'valibot';
import type { DocumentRecord } from '../../../store/contracts/store.ts';
import { STATUSES } from '../heat-status.ts';
import { codec, jsonObject, optionalText } from './codec.ts';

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
