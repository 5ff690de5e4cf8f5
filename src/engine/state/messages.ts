import type { Json } from '../../runtime/json.ts';
import type { Hook } from '../../template/model/model.ts';
import type { MapValue } from '../../template/value/value.ts';
import type { Operation, OperationDocument } from './operation.ts';
import type { ResourcePath } from './path.ts';
import type { Offer } from './reorganisation.ts';
import type { Settings } from './stack-state.ts';

/** The state of a root stack that a plan was made for. The worker refuses the plan if the state is different. */
export interface Approval {
  readonly stackId: string;
  readonly revision: number;
  /** The operation that was running, and the ids of the instances that it had created by then. */
  readonly running?: { readonly operationId: string; readonly created: readonly string[] };
  /** Whether a signal was waiting to scale a group. */
  readonly scalingDue?: boolean;
  /** The ids of the tainted instances. A check can taint more without raising the revision. */
  readonly tainted: readonly string[];
}

/** What a plan saw of an instance in the live cloud. */
export interface Observation {
  readonly instanceId: string;
  /** The properties that have drifted, with their live values. Absent if the object is gone. */
  readonly actual?: MapValue;
}

export interface OperateCommand {
  readonly kind: 'operate';
  readonly operation: Operation;
  readonly settings: Settings;
  readonly documents: readonly OperationDocument[];
  /** Absent if the caller saw no plan, as with Heat's API. */
  readonly approval?: Approval;
  readonly observations?: readonly Observation[];
}

export interface ContinueCommand {
  readonly kind: 'continue';
  /** Absent only in a command that format 1 stored. */
  readonly operationId?: string;
  readonly settings: Settings;
}

export interface CancelCommand {
  readonly kind: 'cancel';
  readonly operationId: string;
  readonly rollback: boolean;
  /** The steps and nested stacks that are under way run to their end. */
  readonly finishSteps?: boolean;
  readonly settings: Settings;
  readonly user?: string;
}

/** A request that begins, replaces or ends the root's operation. */
export type Command = OperateCommand | ContinueCommand | CancelCommand;

/** A request about one resource, which is handled while the operation goes on. */
export type Notice =
  | { readonly kind: 'signal'; readonly instanceId: string; readonly id: string; readonly payload: Json }
  /** Only adds an event to the resource. */
  | { readonly kind: 'note'; readonly instanceId: string; readonly text: string }
  | { readonly kind: 'clear-hook'; readonly instanceId: string; readonly hook: Hook }
  | {
      readonly kind: 'mark';
      readonly instanceId: string;
      readonly unhealthy: boolean;
      readonly reason?: string;
      readonly user?: string;
    };

export interface ProtectRequest {
  readonly kind: 'protect';
  /** Empty for the whole stack. */
  readonly paths: readonly ResourcePath[];
  readonly isProtected: boolean;
  readonly user?: string;
  readonly message?: string;
}

/** What the worker of another stack sends in order to take resources from this one. */
export type TransferRequest =
  { readonly kind: 'offer'; readonly offer: Offer; readonly revision: number } | { readonly kind: 'settle' };

/** What a root stack's inbox holds. */
export type Message = Command | Notice | ProtectRequest | TransferRequest;

export const isNotice = (message: Message): message is Notice => 'instanceId' in message;
