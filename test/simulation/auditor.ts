import { fromStackRecord, type Operation, type StackState } from '../../src/engine/index.ts';
import type { Plan } from '../../src/engine/plan/plan.ts';
import type { HttpRequest } from '../../src/runtime/transport.ts';
import { volumes } from '../../src/sandbox/cinder/tables.ts';
import type { CloudState, Row } from '../../src/sandbox/kit/index.ts';
import { floatingIps, ports, subnets } from '../../src/sandbox/neutron/tables.ts';
import { servers } from '../../src/sandbox/nova/tables.ts';
import type { Sandbox } from '../../src/sandbox/sandbox.ts';
import type { Changes, NewEvent } from '../../src/store/contracts/store.ts';
import { DISK } from './design/compute.ts';

/** The ids of what uses this object, as the cloud has it. */
function dependentsOf(cloud: CloudState, id: string): string[] {
  const users: Row[] = [
    ...subnets(cloud).where('network_id', id),
    ...ports(cloud).where('network_id', id),
    ...ports(cloud).where('claims', id),
    ...ports(cloud).where('security_groups', id),
    // A server's own port goes with the server, which the floating IP does not depend on.
    ...(/-port-\d$/.test(ports(cloud).get(id)?.name ?? '') ? [] : floatingIps(cloud).where('port_id', id)),
    ...floatingIps(cloud).where('router_id', id),
  ];
  return [
    ...users.map((user) => user.id),
    ...(volumes(cloud).get(id)?.attachments ?? []).map(({ server_id }) => server_id),
    ...(servers(cloud).get(id)?.disks ?? []).flatMap(({ volume_id }) =>
      volumes(cloud).get(volume_id)?.name === DISK ? [] : volume_id,
    ),
    ports(cloud).get(id)?.device_id ?? '',
  ];
}

/** A plan, with the state of the stack when it was made. */
export interface ApprovedPlan {
  readonly plan: Plan;
  readonly ready: ReadonlySet<string>;
  /** No operation was running, so nothing can have changed before this one began. */
  readonly exact: boolean;
  /** How many operations had begun by then. */
  readonly operationsBefore: number;
}

/** An attachment has its volume's id. */
const ATTACHMENT = 'OS::Cinder::VolumeAttachment';

/** Nested stacks and groups do nothing but through their members. */
const NESTING = /Stack$|ResourceGroup$|\.yaml$/;

/** Watches every request and every commit for what must hold at all times. */
export class Auditor {
  readonly violations: string[] = [];
  /** The objects that the state has on record as finished. */
  readonly ready = new Set<string>();
  /** The objects that a user has protected. */
  readonly protectedIds = new Set<string>();
  /** All the text of events and logs. */
  readonly published: string[] = [];
  /** By operation: the root stack's status and description when it ended. */
  readonly endings = new Map<string, { status: string; description?: string }>();
  operation: Operation | undefined;
  operationsBegun = 0;
  /** Called for each request that may change the cloud. */
  onChange: (() => void) | undefined;
  readonly #sandbox: Sandbox;
  /** The objects that the cloud deleted together with others. */
  readonly #gone = new Set<string>();
  readonly #recorded = new Set<string>();
  /** The operation that began each deletion. One that supersedes it can only see that through. */
  readonly #deletedIn = new Map<string, unknown>();
  readonly #paths = new Map<string, readonly string[]>();
  readonly #approvals = new Map<string, ApprovedPlan>();
  #next: ApprovedPlan | undefined;
  #rootId: string | undefined;
  #strangers: { kind: string; row: Row }[] = [];

  constructor(sandbox: Sandbox) {
    this.#sandbox = sandbox;
  }

  /** Whatever is in the cloud now is somebody else's. */
  noteStrangers(): void {
    this.#strangers = this.#sandbox
      .inventory()
      .filter(({ kind }) => /^(nova|cinder|neutron)/.test(kind))
      .map(({ kind, id }) => ({
        kind,
        row: this.#sandbox.withState(({ database }) => database.table(kind).require(id)),
      }));
  }

  /** Checks the next operation that is requested against this plan. */
  expect(approval: ApprovedPlan | undefined): void {
    this.#next = approval;
  }

  ordered({ id }: Operation): void {
    if (this.#next) this.#approvals.set(id, this.#next);
  }

  committed({ stacks = [], instances = [], events = [] }: Changes): void {
    const before = this.operation;
    for (const stack of stacks.map(fromStackRecord)) {
      this.#paths.set(stack.id, stack.path);
      if (stack.parentId === undefined) this.#rootChanged(stack);
    }
    for (const { action, status, reason, resourceName, physicalId = '', properties } of events) {
      this.published.push(`${resourceName} ${physicalId} ${reason} ${JSON.stringify(properties)}`);
      // A rule that leaves the stack may live on as one of its group's own.
      if (action === 'DELETE' && status === 'COMPLETE') this.ready.delete(physicalId);
    }
    for (const { physicalId, body } of instances) {
      if (physicalId === undefined || body.type === ATTACHMENT) continue;
      this.#recorded.add(physicalId);
      if (body.gone) this.#gone.add(physicalId);
      if (body.phase === 'ready' && !body.owner) this.ready.add(physicalId);
      else this.ready.delete(physicalId);
      if (body.phase === 'deleting' && !this.#deletedIn.has(physicalId)) this.#deletedIn.set(physicalId, body.actedIn);
      if (body.phase === 'creating') this.#deletedIn.delete(physicalId);
    }
    const approval = this.#approvals.get((this.operation ?? before)?.id ?? '');
    if (approval?.exact) for (const event of events) this.#checkStep(event, approval.plan);
  }

  sending({ method, url, body }: HttpRequest): void {
    if (method === 'GET') return;
    this.checkStrangers();
    this.onChange?.();
    const rebuilt = body?.startsWith('{"rebuild"') ? url.split('/').at(-2) : undefined;
    const deleted = method === 'DELETE' && !/attachments|os-interface/.test(url) ? url.split('/').at(-1) : undefined;
    const harmed = rebuilt ?? deleted;
    if (harmed) this.#checkHarm(harmed);
    // Neutron lets go of the port at once, even where the floating IP lingers.
    if (deleted && url.includes('/floatingips/')) this.#recorded.delete(deleted);
    if (!deleted || !this.#recorded.has(deleted)) return;
    // A duplicate from a create that landed late does not count as a dependent until Brazier finds it.
    const users = this.#sandbox
      .withState((cloud) => dependentsOf(cloud, deleted))
      .filter((id) => this.#recorded.has(id));
    if (users.length > 0) this.violations.push(`DELETE ${url} came before that of ${users.join(', ')}`);
  }

  checkStrangers(): void {
    this.#sandbox.withState(({ database }) => {
      for (const { kind, row } of this.#strangers)
        if (database.table(kind).get(row.id) !== row)
          this.violations.push(`a stranger's ${kind} ${row.id} was touched`);
    });
  }

  /** No event or log line may have any of these texts in it. */
  checkSecrets(secrets: readonly string[]): void {
    const line = this.published.find((text) => secrets.some((secret) => text.includes(secret)));
    if (line) this.violations.push(`a secret was published: ${line}`);
  }

  #rootChanged({ id, operation, action, status, description }: StackState): void {
    // A deleted stack of the same name may still be looking for what its unanswered requests have made.
    if (!operation && id !== this.#rootId) return;
    this.#rootId = id;
    const before = this.operation;
    this.operation = operation;
    if (operation?.id === before?.id) return;
    if (before) this.endings.set(before.id, { status: `${action}_${status}`, description });
    if (!operation) return;
    const approval = this.#approvals.get(operation.id);
    if (approval && approval.operationsBefore !== this.operationsBegun)
      this.violations.push(`a plan for ${operation.verb} was carried out although another operation had begun since`);
    this.operationsBegun++;
  }

  #checkHarm(id: string): void {
    if (this.protectedIds.has(id)) this.violations.push(`${id} was protected, and was destroyed`);
    const approval = this.#approvals.get(this.operation?.id ?? '');
    const inherited = this.#deletedIn.has(id) && this.#deletedIn.get(id) !== this.operation?.id;
    if (inherited || !approval?.ready.has(id) || this.#gone.has(id)) return;
    const planned = approval.plan.changes.some(
      ({ physicalId, type, action, dataLoss }) =>
        physicalId === id && type !== ATTACHMENT && (action === 'delete' || action === 'replace' || dataLoss),
    );
    if (!planned) this.violations.push(`the plan did not say that ${id} would be destroyed`);
  }

  #checkStep({ stackId, resourceName, resourceType, action, status }: NewEvent, { changes }: Plan): void {
    if (status !== 'IN_PROGRESS' || action === 'DELETE' || NESTING.test(resourceType)) return;
    const path = [...(this.#paths.get(stackId) ?? []), resourceName].join('.');
    const allowed = action === 'CREATE' ? ['create', 'replace'] : ['update', 'replace', 'create'];
    const planned = changes.some((change) =>
      change.path.join('.') === path
        ? action === 'ADOPT'
          ? change.importId !== undefined
          : allowed.includes(change.action)
        : change.membersUnknown && path.startsWith(`${change.path.join('.')}.`),
    );
    if (!planned) this.violations.push(`the plan did not say ${action} of ${path}`);
  }
}
