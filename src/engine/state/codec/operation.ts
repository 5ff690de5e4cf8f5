import * as v from 'valibot';
import type { Operation } from '../operation.ts';
import { optionalFlag, optionalNumber, optionalText, type Stored, texts } from './codec.ts';
import { claim, moveBatch, transfer } from './reorganisation.ts';

export const actionCounts = v.record(v.string(), v.number());

const base = {
  id: v.string(),
  deadline: v.number(),
  approved: v.optional(texts),
  user: optionalText,
  message: optionalText,
  counts: v.optional(actionCounts),
  startedAt: optionalNumber,
  cancelled: v.optional(v.object({ user: optionalText })),
  lookups: v.optional(v.array(v.tuple([v.string(), v.string()]))),
  retained: v.optional(texts),
  forgotten: v.optional(v.array(texts)),
  moves: v.optional(v.array(moveBatch)),
  claims: v.optional(v.array(claim)),
  timeoutMinutes: optionalNumber,
  request: optionalText,
};

const withSource = { ...base, definitionId: v.string() };

export const storedOperation = v.variant('verb', [
  v.object({
    ...withSource,
    verb: v.picklist(['create', 'update']),
    repair: optionalFlag,
    transfers: v.optional(v.array(transfer)),
    targets: v.optional(v.array(texts)),
    pending: v.optional(texts),
  }),
  v.object({ ...withSource, verb: v.literal('adopt'), keepIds: optionalFlag }),
  v.object({ ...withSource, verb: v.literal('restore'), snapshotId: v.string() }),
  v.object({
    ...base,
    verb: v.literal('rollback'),
    definitionId: optionalText,
    forget: optionalFlag,
    rollbackOf: optionalText,
  }),
  v.object({ ...base, verb: v.picklist(['delete', 'abandon', 'suspend', 'resume', 'check']), stackId: optionalText }),
  v.object({ ...base, verb: v.literal('snapshot'), snapshotId: v.string() }),
  v.object({ ...base, verb: v.literal('adjust') }),
  v.object({ ...base, verb: v.literal('forget') }),
]);

export function encodeOperation(operation: Operation): Stored<typeof storedOperation> {
  switch (operation.verb) {
    case 'scale':
      return { ...operation, verb: 'adjust' };
    case 'create':
    case 'update': {
      const { findDrift, ...rest } = operation;
      return { ...rest, repair: findDrift };
    }
    default:
      return operation;
  }
}

export function decodeOperation(stored: v.InferOutput<typeof storedOperation>): Operation {
  switch (stored.verb) {
    case 'adjust':
      return { ...stored, verb: 'scale' };
    case 'create':
    case 'update': {
      const { repair, ...rest } = stored;
      return { ...rest, findDrift: repair };
    }
    default:
      return stored;
  }
}
