import type { Json } from '../../runtime/json.ts';
import type { Hook } from '../../template/model/model.ts';
import type { Operation, OperationDocument } from './operation.ts';
import type { Settings } from './stack-state.ts';

/** A request that begins, replaces or ends the root's operation. */
export type Command =
  | {
      readonly kind: 'operate';
      readonly operation: Operation;
      readonly settings: Settings;
      readonly documents: readonly OperationDocument[];
    }
  | { readonly kind: 'continue'; readonly settings: Settings }
  | { readonly kind: 'cancel'; readonly operationId: string; readonly rollback: boolean; readonly settings: Settings };

/** A request about one resource, which is handled while the operation goes on. */
export type Notice =
  | { readonly kind: 'signal'; readonly instanceId: string; readonly id: string; readonly payload: Json }
  /** Only adds an event to the resource. */
  | { readonly kind: 'note'; readonly instanceId: string; readonly text: string }
  | { readonly kind: 'clear-hook'; readonly instanceId: string; readonly hook: Hook }
  | { readonly kind: 'mark'; readonly instanceId: string; readonly unhealthy: boolean; readonly reason?: string };

/** What a root stack's inbox holds. */
export type Message = Command | Notice;

export const isNotice = (message: Message): message is Notice => 'instanceId' in message;
