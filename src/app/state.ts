// Opening and maintaining the state, for the command line and the API.

export { StoreSettingError } from '../store/contracts/errors.ts';
export { IN_MEMORY, isPostgresUrl } from '../store/contracts/location.ts';
export { DamagedRecordError, type NewEvent, type Store, StoreError } from '../store/contracts/store.ts';
export { keyFileOf } from '../store/crypto/keys.ts';
export { copyState, rotateKey, verifyState } from '../store/maintenance.ts';
export { openStore, type StoreOptions } from '../store/open.ts';
export type { Dispatcher } from '../store/queue/dispatcher.ts';
export { openDispatcher } from '../store/queue/open-dispatcher.ts';
export type { AuditReport } from '../store/rows/audit.ts';
