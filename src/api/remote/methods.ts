import * as v from 'valibot';
import { CHANGE_RULES, type RouteRule } from '../auth/policy.ts';
import type { MethodName, ServedStacks } from './protocol.ts';
import { count, depth, file, flag, INPUTS, json, jsonObject, oneOf, pairs, text, texts, word } from './schemas.ts';

type Schema<T> = v.GenericSchema<unknown, T> & (undefined extends T ? { readonly type: 'optional' } : unknown);
type LocalOnly = AbortSignal | ((...args: never[]) => unknown);

/** A schema for every member that can be sent. So a new option does not compile until it has one here. */
type Members<T> = {
  readonly [Key in keyof Required<T> as NonNullable<T[Key]> extends LocalOnly ? never : Key]: Schema<T[Key]>;
};

type Argument<T> = [NonNullable<T>] extends [readonly unknown[]]
  ? Schema<T>
  : [NonNullable<T>] extends [object]
    ? Members<NonNullable<T>>
    : Schema<T>;

export interface Method<Args extends readonly unknown[] = readonly unknown[]> {
  /** A `read` and a `plan` change nothing, so they may be sent again. A `plan` returns a `Proposal`. */
  readonly kind: 'read' | 'plan' | 'change';
  /** The rule of `policy.yaml`, or several of which `served-stacks.ts` enforces the one that fits the arguments. */
  readonly rule: RouteRule;
  /** A schema for each argument, or for each member of one. */
  readonly args: Args;
  /** See `Route.heavy`. Every `plan` is. */
  readonly heavy?: boolean;
}

type Arguments<Args extends readonly unknown[]> = { readonly [At in keyof Args]-?: Argument<Args[At]> };

const method =
  (kind: Method['kind']) =>
  <const Args extends readonly unknown[]>(rule: RouteRule, ...args: Args): Method<Args> => ({ kind, rule, args });
const [read, plan, change] = [method('read'), method('plan'), method('change')];
const heavy = <Declared extends Method>(declared: Declared): Declared => ({ ...declared, heavy: true });

export const PLAN_CREATE: RouteRule = ['stacks:create', 'stacks:preview'];
export const PLAN_UPDATE: RouteRule = ['stacks:update', 'stacks:preview_update'];

const stack = word;
const resource = word;
const hook = v.picklist(['pre-create', 'post-create', 'pre-update', 'post-update', 'pre-delete', 'post-delete']);

// `wait` is left out: the client waits between requests, so that no request is held for as long as an operation takes.
const ifBusy = oneOf('supersede', 'fail');
const OPERATION = { ifBusy, message: text };
const EXPECTING = { ...OPERATION, expected: v.optional(v.object({ id: word, revision: count })) };
const CHANGE = {
  ...OPERATION,
  timeoutMinutes: count,
  rollback: flag,
  tags: texts,
  only: oneOf('create', 'update'),
  refresh: flag,
  repair: flag,
  quotas: flag,
  failLate: flag,
  adopt: v.optional(jsonObject),
  keepIds: flag,
  moves: pairs,
  detectMoves: flag,
  imports: pairs,
  targets: texts,
};
const PAGE = { direction: oneOf('asc', 'desc'), marker: text, limit: count };
const STACK_FILTER = {
  ...PAGE,
  allProjects: flag,
  projectId: text,
  ids: texts,
  names: texts,
  actions: texts,
  statuses: texts,
  userNames: texts,
  parentIds: texts,
  includeNested: flag,
  includeDeleted: flag,
  includeDamaged: flag,
  tags: v.optional(v.strictObject({ all: texts, any: texts, notAll: texts, notAny: texts })),
  sort: v.optional(v.array(v.picklist(['name', 'status', 'createdAt', 'updatedAt']))),
};
const EVENT_FILTER = {
  ...PAGE,
  nestedDepth: depth,
  ids: texts,
  resourceNames: texts,
  resourceTypes: texts,
  actions: texts,
  statuses: texts,
  afterSequence: count,
  sort: oneOf('sequence', 'resourceType'),
};

/** A heavy method may take a template, which does not fit in a URL. */
export const usesGet = ({ kind, heavy }: Method): boolean => kind === 'read' && !heavy;

/** Every method that a server offers. Both its routes and the client are made from this table. */
export const METHODS: { readonly [Name in MethodName]: Method<Arguments<Parameters<ServedStacks[Name]>>> } = {
  propose: plan(
    ['stacks:update', 'stacks:preview_update', 'stacks:create', 'stacks:preview'],
    stack,
    { ...INPUTS, template: file },
    CHANGE,
  ),
  proposePatch: plan('stacks:update_patch', stack, { ...INPUTS, template: v.optional(file) }, CHANGE),
  proposeDelete: plan('stacks:delete', stack, { ...OPERATION, retain: texts, timeoutMinutes: count }),
  proposeForget: plan('stacks:abandon', stack, v.array(word), OPERATION),
  proposeRollback: plan('stacks:update', stack, { ...OPERATION, to: count }),
  proposeRestore: plan('stacks:restore_snapshot', stack, word, OPERATION),
  loadPlan: plan(CHANGE_RULES, stack, v.string(), { ifBusy }),

  apply: heavy(change(CHANGE_RULES, stack, v.string(), { unbounded: flag })),
  continue: change('actions:action', stack, { operation: text }),
  cancel: change(['actions:cancel_update', 'actions:cancel_without_rollback'], stack, {
    rollback: v.boolean(),
    operation: text,
    finishSteps: flag,
  }),
  perform: change(
    ['actions:suspend', 'actions:resume', 'actions:check'],
    stack,
    v.picklist(['suspend', 'resume', 'check']),
    EXPECTING,
  ),
  abandon: change('stacks:abandon', stack, EXPECTING),
  protect: change('stacks:update', stack, { paths: texts, isProtected: v.boolean(), message: text }),
  signal: change('resource:signal', stack, resource, json),
  clearHook: change('resource:signal', stack, resource, hook),
  markUnhealthy: change('resource:mark_unhealthy', stack, resource, v.boolean(), text),
  snapshot: change('stacks:snapshot', stack, text, OPERATION),
  deleteSnapshot: change('stacks:delete_snapshot', stack, word),

  list: read('stacks:index', STACK_FILTER),
  count: read('stacks:index', STACK_FILTER),
  get: read('stacks:show', stack),
  show: read('stacks:show', stack, { outputs: flag }),
  operation: read('stacks:show', stack, word),
  history: read('stacks:show', stack),
  revisionSource: heavy(read('stacks:files', stack, count)),
  compareRevisions: heavy(read('stacks:files', stack, v.number(), v.number())),
  forwardedTo: read('resource:show', stack, resource),
  outputs: read('stacks:show_output', stack),
  resources: read('resource:index', stack, { nestedDepth: depth }),
  resource: read('resource:show', stack, resource, { attributes: v.optional(v.union([texts, v.literal(false)])) }),
  details: read('resource:show', stack, v.array(word), { nestedDepth: depth, attributes: texts }),
  metadata: read('resource:metadata', stack, resource),
  events: read('events:index', stack, EVENT_FILTER),
  nextEvents: read('events:index', stack, { after: count, operation: text }),
  why: read('resource:index', stack, { startedOnly: flag }),
  drift: heavy(read('resource:index', stack, { all: flag })),
  generate: heavy(read('stacks:generate_template', { tags: texts, names: texts, from: texts })),
  planRecovery: heavy(
    read(
      'stacks:preview',
      stack,
      { ...INPUTS, template: file },
      { imports: CHANGE.imports, create: texts, matchNames: flag },
    ),
  ),
  files: read('stacks:files', stack),
  template: read('stacks:template', stack),
  environment: read('stacks:environment', stack),
  export: read('stacks:export', stack),
  snapshots: read('stacks:list_snapshots', stack),
};
