import { notSupported, Refusal } from '../../app/errors.ts';
import type { OperationOptions, Proposal, Stacks, WaitOptions, WatchOptions } from '../../app/stacks.ts';
import type { EventView, StackView } from '../../app/views.ts';
import type { ServerConnection } from './connection.ts';
import { METHODS } from './methods.ts';
import type { EventBatch, MethodName, SentProposal, ServedStacks } from './protocol.ts';

const asksToWait = (arg: unknown): arg is OperationOptions => Object(arg).ifBusy === 'wait';

/** `Stacks` on a server. A method that only passes its arguments on needs nothing here: `METHODS` lists it. */
export function remoteStacks(connection: ServerConnection): Stacks {
  const served = Object.fromEntries(
    Object.keys(METHODS).map((name) => [name, (...args: unknown[]) => call(name as MethodName, args)]),
  ) as unknown as ServedStacks;

  async function call(name: MethodName, args: readonly unknown[]): Promise<unknown> {
    const result = await (args.some(asksToWait) ? callWhenFree(name, args) : connection.call(name, args));
    return METHODS[name].kind === 'plan' ? toProposal(result as SentProposal) : result;
  }

  async function callWhenFree(name: MethodName, args: readonly unknown[]): Promise<unknown> {
    const failIfBusy = args.map((arg) => (asksToWait(arg) ? { ...arg, ifBusy: 'fail' } : arg));
    for (; ; await connection.pause()) {
      try {
        return await connection.call(name, failIfBusy);
      } catch (error) {
        if (!(error instanceof Refusal && error.kind === 'in-progress')) throw error;
      }
      const { stack_name, parked } = await wait((await served.get(String(args[0]))).root_stack_id);
      if (parked !== undefined)
        throw new Refusal('in-progress', `The operation on ${stack_name} is parked, and will not end by itself.`);
    }
  }

  function toProposal({ saved, ...shown }: SentProposal): Proposal {
    return { ...shown, save: async () => saved, apply: (options) => served.apply(shown.stack.id, saved, options) };
  }

  async function* eventsOf(
    id: string,
    { signal, operation, after }: WatchOptions,
  ): AsyncGenerator<readonly EventView[]> {
    for (let last = after; ; ) {
      const batch = await connection.call('nextEvents', [id, { operation, after: last }], signal);
      const { events, isOver } = batch as EventBatch;
      if (isOver) return;
      last = events.at(-1)?.sequence ?? last;
      if (events.length > 0) yield events;
    }
  }

  // These two follow a stack by its id, because its name no longer resolves once it is deleted.
  async function* watch(stack: string, options: WatchOptions = {}): AsyncGenerator<readonly EventView[]> {
    yield* eventsOf((await served.get(stack)).id, options);
  }

  async function wait(stack: string, options?: WaitOptions): Promise<StackView> {
    const { id } = await served.get(stack);
    for await (const _ of eventsOf(id, { ...options, after: Number.MAX_SAFE_INTEGER }));
    return served.get(id);
  }

  return {
    ...served,
    watch,
    wait,
    source: () => Promise.reject(notSupported("Reading a stack's hidden values from a server")),
    async details(stack, { select, ...query }) {
      const chosen = (await served.resources(stack, { nestedDepth: query.nestedDepth })).filter(select);
      const details = chosen.map(({ path }) => served.details(stack, [path.join('/')], query));
      return (await Promise.all(details)).flat();
    },
  };
}
