import { isDestructive, type StackState } from '../../engine/index.ts';
import { CloudError, CredentialError, isOutage } from '../../openstack/errors.ts';
import { ResourceFailure } from '../../provider/context.ts';
import type {
  OtherStack,
  StackOrchestrator,
  StackOutput,
  StackRequest,
  StackUser,
} from '../../provider/other-stacks.ts';
import { StoreError } from '../../store/contracts/store.ts';
import { type Diagnostic, isError, TemplateError } from '../../template/diagnostics/diagnostic.ts';
import type { StackSource } from '../../template/model/model.ts';
import { markSecret } from '../../template/value/value.ts';
import { Refusal, type RefusalKind } from '../errors.ts';
import { outputsOf } from '../queries/stack-views.ts';
import type { StackAction, StackPolicy } from '../services.ts';
import type { Session } from '../session.ts';
import type { Proposal, Stacks } from '../stacks.ts';
import { stacksFor } from '../stacks-for.ts';
import { validateWith } from '../validate.ts';
import { recordUse } from './uses.ts';

const TEMPLATE = 'template';

const STATUS_OF: Partial<Record<RefusalKind, number>> = { 'stack-not-found': 404, 'in-progress': 409, stale: 409 };

const refusal = (status: number, reason: string): CloudError =>
  new CloudError({ service: 'brazier', method: 'POST', url: '', status, reason });

const describe = ({ message, span }: Diagnostic): string => (span ? `${span.file}:${span.line}: ${message}` : message);

/** Runs a request, and turns its refusal into the error that Heat's API would give. */
async function likeHeat<T>(request: () => Promise<T>): Promise<T> {
  try {
    return await request();
  } catch (error) {
    if (error instanceof Refusal) throw refusal(STATUS_OF[error.kind] ?? 400, error.message);
    if (error instanceof TemplateError) throw refusal(400, error.diagnostics.filter(isError).map(describe).join('; '));
    throw error;
  }
}

function sourceOf({ template, files, environment, parameters }: StackRequest): StackSource {
  const given = parameters.kind === 'map' ? [...parameters.entries] : [];
  return {
    template: { name: TEMPLATE, text: template },
    environments: [{ name: 'environment', text: JSON.stringify(environment) }],
    files: new Map(Object.entries(files as Record<string, string>)),
    parameters: new Map(given.map(([name, value]) => [name, parameters.secret ? markSecret(value) : value])),
  };
}

const summaryOf = (state: StackState): OtherStack => ({
  id: state.id,
  stack_name: state.name,
  stack_status: `${state.action}_${state.status}`,
  stack_status_reason: state.reason,
  operation_id: state.requestedOperationId,
});

export interface OrchestratorOptions {
  /** The root stack that asks. */
  readonly root: StackState;
  /** The depth that a stack has if `root` runs it. */
  readonly depth: number;
  readonly policy?: StackPolicy;
  readonly user?: StackUser;
}

/** The stacks of one project and region in this state, as a resource of another stack reads and changes them. */
export class BrazierOrchestrator implements StackOrchestrator {
  readonly #session: Session;
  readonly #stacks: Stacks;
  readonly #options: OrchestratorOptions;

  constructor(session: Session, options: OrchestratorOptions) {
    this.#session = session;
    this.#stacks = stacksFor(session);
    this.#options = options;
  }

  async find(idOrName: string): Promise<OtherStack | undefined> {
    this.#enforce('read');
    const state = await this.#session.find(idOrName);
    return state && state.deletedAt === undefined && state.parentId === undefined ? summaryOf(state) : undefined;
  }

  async show(stack: OtherStack): Promise<OtherStack> {
    return stack;
  }

  async outputs({ id, stack_name }: OtherStack): Promise<Map<string, StackOutput>> {
    if (this.#session.caller.askedBy?.includes(id))
      throw new ResourceFailure(`the outputs of the stack ${stack_name} depend on themselves`);
    const outputs = await outputsOf(this.#session, await this.#session.get(id));
    return new Map(
      outputs.map((each) => [each.output_key, { value: each.output_value.value, error: each.output_error }]),
    );
  }

  validate(request: StackRequest): Promise<void> {
    return likeHeat(async () => {
      this.#checkDepth();
      const { limits, types } = this.#session.services;
      const source = this.#source(request);
      const { diagnostics, bound, changes } = await validateWith(source, limits, types);
      if (diagnostics.some(isError)) throw new TemplateError(diagnostics);
      for (const type of new Set(changes.map((change) => change.type))) this.#options.policy?.admit(type);
      const [missing] =
        [...(bound?.parameters ?? [])].find(([name, { kind }]) => kind === 'unknown' && !source.parameters.has(name)) ??
        [];
      if (missing !== undefined && request.parameters.kind === 'map')
        throw refusal(400, `The Parameter (${missing}) was not provided.`);
    });
  }

  async losses({ id, stack_name }: OtherStack, request: StackRequest): Promise<string[]> {
    try {
      const { plan } = await this.#stacks.propose(id, this.#source(request), { only: 'update', failLate: true });
      return plan.changes.filter(isDestructive).map(({ path, certainty, action, dataLoss }) => {
        const what = `in the stack ${stack_name}, this ${certainty} ${action} ${path.join('/')}`;
        return dataLoss ? `${what}: ${dataLoss}` : what;
      });
    } catch (error) {
      // The plan may fail only for want of an object that the asking stack is about to create.
      if (error instanceof StoreError || isOutage(error)) throw error;
      return [`what this changes in the stack ${stack_name} cannot be told yet: ${(error as Error).message}`];
    }
  }

  create(name: string, request: StackRequest): Promise<string> {
    return this.#apply('create', () => this.#propose(name, request, 'create')).then(({ id }) => id);
  }

  async update({ id }: OtherStack, request: StackRequest): Promise<string> {
    return (await this.#apply('update', () => this.#propose(id, request))).operation_id;
  }

  async delete({ id }: OtherStack): Promise<string> {
    return (await this.#apply('delete', () => this.#stacks.proposeDelete(id, this.#note()))).operation_id;
  }

  perform({ id }: OtherStack, verb: 'suspend' | 'resume'): Promise<string> {
    return likeHeat(async () => {
      this.#enforce(verb);
      await this.#options.user?.beforeChange();
      return (await this.#stacks.perform(id, verb, this.#note())).operation_id;
    });
  }

  async keepRunning({ id }: OtherStack, first: boolean): Promise<void> {
    const { pool, store } = this.#session;
    if (pool.isWorkingOn(id) || (await store.isLeased(id))) return;
    const { operation, parked } = await this.#session.get(id);
    if (!operation) return;
    if (parked !== undefined && !first) throw new CredentialError(parked);
    await this.#options.user?.beforeChange();
    // Continuing gives the operation a new deadline, as the asking stack's own operation has got.
    await this.#stacks.continue(id).catch((error: unknown) => {
      // The operation has ended meanwhile.
      if (!(error instanceof Refusal)) throw error;
    });
  }

  async noteUse({ stack_name: name }: OtherStack): Promise<void> {
    const { root, user } = this.#options;
    const { store, services } = this.#session;
    if (user)
      await recordUse(store, root, user.marker, { ...(await this.#session.scope()), name }, services.clock.now());
  }

  #propose(stack: string, request: StackRequest, only?: 'create'): Promise<Proposal> {
    this.#checkDepth();
    const { timeoutMinutes } = request;
    const admit = this.#options.policy?.admit;
    return this.#stacks.propose(stack, this.#source(request), {
      ...this.#note(),
      only,
      timeoutMinutes,
      rollback: false,
      admit,
    });
  }

  #apply(action: StackAction, propose: () => Promise<Proposal>): ReturnType<Proposal['apply']> {
    return likeHeat(async () => {
      this.#enforce(action);
      const proposal = await propose();
      await this.#options.user?.beforeChange();
      return proposal.apply();
    });
  }

  #source(request: StackRequest): StackSource {
    return this.#options.policy?.complete(sourceOf(request)) ?? sourceOf(request);
  }

  #note(): { message: string } {
    const { root, user } = this.#options;
    return { message: `for the resource ${user?.name} of the stack ${root.name}` };
  }

  #enforce(action: StackAction): void {
    if (this.#options.policy?.allows(action) === false)
      throw refusal(403, `You are not authorized to ${action} stacks.`);
  }

  #checkDepth(): void {
    const { nestingDepth } = this.#session.services.limits;
    if (this.#options.depth > nestingDepth) throw refusal(400, `Recursion depth exceeds ${nestingDepth}.`);
  }
}
