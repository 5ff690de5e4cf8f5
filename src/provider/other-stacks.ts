import type { Cloud } from '../openstack/cloud.ts';
import type { JsonObject } from '../runtime/json.ts';
import type { Value } from '../template/value/value.ts';

// What `OS::Heat::Stack` needs in order to run or read another root stack.

/** Where another stack is. With no field set, that is the project and region of the stack that asks. */
export type Destination = {
  readonly region?: string;
  /** A Barbican secret that holds the credentials to use there. */
  readonly secretId?: string;
  /** The certificate authority to trust there, as PEM text. */
  readonly caCert?: string;
  readonly insecure?: boolean;
};

export interface OtherStack extends JsonObject {
  readonly id: string;
  readonly stack_name: string;
  readonly stack_status: string;
  readonly stack_status_reason: string;
  /** The last operation that was asked for, if the orchestrator numbers them. */
  readonly operation_id?: string;
}

export interface StackRequest {
  readonly template: string;
  /** These two are in the form that Heat's API takes. */
  readonly files: JsonObject;
  readonly environment: JsonObject;
  /** A map. In a plan, it or its members may not be known yet. */
  readonly parameters: Value;
  readonly timeoutMinutes?: number;
}

export interface StackOutput {
  readonly value: Value;
  readonly error?: string;
}

/**
 * The engine that runs the stacks of one project and region: Heat, or Brazier itself. Either refuses with a
 * `CloudError` that has the status of Heat's API. A method that starts an operation returns its id, if it has one.
 */
export interface StackOrchestrator {
  /** A live root stack. */
  find(idOrName: string): Promise<OtherStack | undefined>;
  /** All that the orchestrator shows of the stack, without any secret. */
  show(stack: OtherStack): Promise<OtherStack | undefined>;
  outputs(stack: OtherStack): Promise<ReadonlyMap<string, StackOutput>>;
  validate(request: StackRequest): Promise<void>;
  /** What an update would destroy, a sentence for each resource, if the orchestrator can tell. */
  losses?(stack: OtherStack, request: StackRequest): Promise<readonly string[]>;

  /** Returns the new stack's id. */
  create(name: string, request: StackRequest): Promise<string>;
  update(stack: OtherStack, request: StackRequest): Promise<string | undefined>;
  perform(stack: OtherStack, verb: 'suspend' | 'resume'): Promise<string | undefined>;
  delete(stack: OtherStack): Promise<string | undefined>;
  /**
   * Called at each poll of a wait, to give an interrupted operation a worker. On the `first` poll it also restarts one
   * that is parked; after that, it throws `CredentialError` for one.
   */
  keepRunning?(stack: OtherStack, first: boolean): Promise<void>;
  /** Records that the resource uses the stack, so that deleting the stack warns about it. */
  noteUse?(stack: OtherStack): Promise<void>;
}

/** The resource on whose behalf another stack is changed. */
export interface StackUser {
  readonly name: string;
  readonly marker: string;
  /** Awaited before each change. It commits what the resource has recorded, and throws if the lease is lost. */
  beforeChange(): Promise<void>;
}

export interface OtherStacks {
  /** The cloud at a destination, with the guard that `own` has. */
  reach(own: Cloud, destination: Destination): Promise<Cloud>;
  /**
   * Brazier as the orchestrator of a cloud that `reach` gave, or `undefined` if it may run no stacks there. `user` is
   * absent in a plan, which only reads.
   */
  brazierAt(cloud: Cloud, destination: Destination, user?: StackUser): Promise<StackOrchestrator | undefined>;
}
