import type { DocumentRecord } from '../../../store/contracts/store.ts';
import type { RecordValidator } from '../../../store/rows/audit.ts';
import {
  CHILD_DEFINITION,
  DEFINITION,
  OPERATION,
  operationRecordCodec,
  SNAPSHOT,
  snapshotOf,
  UNANSWERED_CREATE,
  unansweredCreateCodec,
} from './documents.ts';
import { SIGNAL_ORIGIN, signalOriginCodec } from './guests.ts';
import { fromInstanceRecord } from './instance.ts';
import { decodeMessage } from './message.ts';
import { LEFT_OBJECT, leftObjectCodec } from './reorganisation.ts';
import { childCodec, decodeSource } from './source.ts';
import { fromStackRecord } from './stack.ts';
import { UNSETTLED_TRUST, unsettledTrustCodec } from './trusts.ts';

const DOCUMENT_READERS: Readonly<Record<string, (document: DocumentRecord) => unknown>> = {
  [DEFINITION]: decodeSource,
  [SNAPSHOT]: snapshotOf,
  [CHILD_DEFINITION]: ({ body, id }) => childCodec.decode(body, id),
  [OPERATION]: ({ body, id }) => operationRecordCodec.decode(body, id),
  [LEFT_OBJECT]: ({ body, id }) => leftObjectCodec.decode(body, id),
  [UNANSWERED_CREATE]: ({ body, id }) => unansweredCreateCodec.decode(body, id),
  [SIGNAL_ORIGIN]: ({ body, id }) => signalOriginCodec.decode(body, id),
  [UNSETTLED_TRUST]: ({ body, id }) => unsettledTrustCodec.decode(body, id),
};

/** Reads each record as the engine would, for `state verify` and the other commands that read a whole state. */
export const recordValidator: RecordValidator = {
  stack(record) {
    const { deletedAt, definitionId, goodDefinitionId } = fromStackRecord(record);
    const sources = deletedAt === undefined ? [definitionId, goodDefinitionId] : [];
    return sources.flatMap((id) => (id === undefined ? [] : [{ kind: DEFINITION, id }]));
  },
  instance: fromInstanceRecord,
  document: (document) => DOCUMENT_READERS[document.kind]?.(document),
  message: decodeMessage,
};
