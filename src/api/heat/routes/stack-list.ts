import type { ListQuery } from '../../../app/stacks.ts';
import type { StackView } from '../../../app/views.ts';
import { enforce } from '../../auth/policy.ts';
import { commaList, count, flag, oneOf, text, texts, type ValuesOf } from '../../http/fields.ts';
import { type Call, type Route, route } from '../../http/route.ts';
import { COUNT, LINKS, listOf, shape } from '../../http/shapes.ts';
import { formatStack, formatSummary, STACK, STACK_SUMMARY } from '../stack-format.ts';
import { statusFilter } from '../status.ts';

export const PAGING = {
  limit: count('The most items to return.'),
  marker: text('The id of the last item of the previous page.'),
};

export const SORTING = {
  sort_keys: texts('What to sort by; unknown keys are passed over.'),
  sort_dir: oneOf(['asc', 'desc'], 'The direction of the sort.'),
};

const LISTING = {
  ...PAGING,
  ...SORTING,
  id: texts('Stack ids.'),
  name: texts('Stack names.'),
  stack_name: texts('The same as `name`.'),
  status: texts('`COMPLETE`, `FAILED` or `IN_PROGRESS`, with or without an action in front.'),
  stack_status: texts('The same as `status`.'),
  action: texts('`CREATE`, `UPDATE` and so on.'),
  stack_action: texts('The same as `action`.'),
  username: texts('Who created the stack.'),
  stack_owner: texts('The same as `username`.'),
  owner_id: texts('Ids of parent stacks; give `show_nested` too.'),
  parent: texts('The same as `owner_id`.'),
  tenant: text('A project id.'),
  stack_user_project_id: text('The same as `tenant`.'),
  stack_status_reason: texts('The exact reason.'),
  disable_rollback: flag('Whether rollback is off.'),
  timeout_mins: count('The time-out.'),
  tags: commaList('Has all of these tags.'),
  tags_any: commaList('Has any of these tags.'),
  not_tags: commaList('Lacks one of these tags.'),
  not_tags_any: commaList('Has none of these tags.'),
  show_deleted: flag('Include deleted stacks.'),
  show_nested: flag('Include nested stacks.'),
  show_hidden: flag('Include stacks with a hidden tag.'),
  with_count: flag('Add how many match in all.'),
  global_tenant: flag("Every project's stacks; for administrators, who get them in any case."),
};

type Listing = ValuesOf<typeof LISTING>;

const SORT_KEYS = new Map<string, NonNullable<ListQuery['sort']>[number]>([
  ['stack_name', 'name'],
  ['stack_status', 'status'],
  ['creation_time', 'createdAt'],
  ['updated_time', 'updatedAt'],
]);

const either = (...lists: (readonly string[] | undefined)[]): string[] | undefined => {
  const all = lists.flatMap((each) => each ?? []);
  return all.length > 0 ? all : undefined;
};

function filterOf({ principal, services }: Call, query: Listing): ListQuery {
  const hidden = query.show_hidden ? [] : services.settings.hidden_stack_tags;
  return {
    allProjects: principal.caller.allProjects,
    projectId: query.tenant ?? query.stack_user_project_id,
    ids: query.id,
    names: either(query.name, query.stack_name),
    ...statusFilter(either(query.status, query.stack_status), either(query.action, query.stack_action)),
    userNames: either(query.username, query.stack_owner),
    parentIds: either(query.owner_id, query.parent),
    includeDeleted: query.show_deleted,
    includeNested: query.show_nested,
    tags: {
      all: either(query.tags),
      any: either(query.tags_any),
      notAll: either(query.not_tags),
      notAny: either(query.not_tags_any, hidden),
    },
  };
}

/** The filters that the store cannot apply, if any is given. */
function extraFilter({ stack_status_reason, disable_rollback, timeout_mins }: Listing): StackPredicate | undefined {
  if ((stack_status_reason ?? disable_rollback ?? timeout_mins) === undefined) return undefined;
  return (stack) =>
    (stack_status_reason?.includes(stack.stack_status_reason) ?? true) &&
    (disable_rollback ?? stack.disable_rollback) === stack.disable_rollback &&
    (timeout_mins ?? stack.timeout_mins) === stack.timeout_mins;
}

type StackPredicate = (stack: StackView) => boolean;

async function findStacks(call: Call, query: Listing): Promise<{ page: StackView[]; total?: number }> {
  const { stacks, principal } = call;
  const filter = filterOf(call, query);
  if (!filter.allProjects && (filter.projectId ?? principal.projectId) !== principal.projectId)
    return { page: [], total: query.with_count ? 0 : undefined };

  const sort = query.sort_keys?.flatMap((key) => SORT_KEYS.get(key) ?? []) ?? [];
  const order = sort.length > 0 ? { sort, direction: query.sort_dir ?? 'asc' } : { direction: query.sort_dir };
  const paged = { ...filter, ...order, marker: query.marker };
  const test = extraFilter(query);
  if (test) {
    const page = (await stacks.list(paged)).filter(test).slice(0, query.limit);
    return { page, total: query.with_count ? (await stacks.list(filter)).filter(test).length : undefined };
  }
  const page = await stacks.list({ ...paged, limit: query.limit });
  return { page, total: query.with_count ? await stacks.count(filter) : undefined };
}

/** The policy may let someone list every project's stacks who can reach them in no other way. */
function overAllProjects(call: Call): Call {
  enforce(call.principal, 'stacks:global_index');
  const caller = { ...call.principal.caller, allProjects: true };
  return { ...call, principal: { ...call.principal, caller }, stacks: call.services.brazier.as(caller) };
}

function nextLink({ links, request }: Call, marker: string): object {
  const [path, search] = request.url.split('?');
  const query = new URLSearchParams(search);
  query.set('marker', marker);
  return { rel: 'next', href: `${links.origin}${path}?${query}` };
}

export const stackListRoutes: readonly Route[] = [
  route({
    method: 'GET',
    path: '/stacks',
    rule: 'stacks:index',
    summary: 'List stacks',
    query: LISTING,
    reply: shape({ stacks: listOf(STACK_SUMMARY), 'links?': LINKS, 'count?': COUNT }),
    async handle(call) {
      const { query, links } = call;
      const lister = query.global_tenant ? overAllProjects(call) : call;
      const { page, total } = await findStacks(lister, query);
      const last = page.length === query.limit ? page.at(-1) : undefined;
      return {
        stacks: page.map((stack) => ({
          ...formatSummary(links, stack),
          project: lister.principal.caller.allProjects ? stack.project : undefined,
        })),
        links: last && [nextLink(call, last.id)],
        count: total,
      };
    },
  }),
  route({
    method: 'GET',
    path: '/stacks/detail',
    rule: 'stacks:detail',
    summary: 'List stacks with their parameters',
    heavy: true,
    reply: shape({ stacks: listOf(STACK) }),
    async handle({ stacks, links, principal, services }) {
      const { region } = await principal.caller.cloud.identity();
      const details = [];
      for (const { id } of await stacks.list({ tags: { notAny: either(services.settings.hidden_stack_tags) } }))
        details.push(formatStack(links, await stacks.show(id, { outputs: false }), region));
      return { stacks: details };
    },
  }),
];
