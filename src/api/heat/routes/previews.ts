import type { PlannedAction, PlannedChange } from '../../../app/model.ts';
import { type UncreatedStack, uncreatedStack } from '../../../app/queries/before-creation.ts';
import type { ResourceInfo } from '../../../app/views.ts';
import { isoTime } from '../../../runtime/clock.ts';
import { flag } from '../../http/fields.ts';
import { type Call, type Route, route } from '../../http/route.ts';
import { listOf, OBJECT, shape } from '../../http/shapes.ts';
import { CREATE, proposeCreate, proposeUpdate, UPDATE } from '../change-request.ts';
import type { StackAddress } from '../links.ts';
import { formatStack } from '../stack-format.ts';
import { splitStatus } from '../status.ts';
import { mapValues } from '../type-format.ts';
import { liveStack, STACK_PATH } from './stack-path.ts';

/** Heat's id for what does not exist yet. */
const NO_ID = 'None';

const keyOf = (path: readonly string[]): string => JSON.stringify(path);

function groupBy<T>(pairs: Iterable<readonly [string, T]>): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const [key, item] of pairs) {
    if (groups.has(key)) groups.get(key)?.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Shows planned changes as Heat's previews show resources. */
class Preview {
  readonly #call: Call;
  readonly #root: StackAddress;
  readonly #existing: ReadonlyMap<string, ResourceInfo>;
  readonly #dependents: ReadonlyMap<string, string[]>;

  constructor(call: Call, root: StackAddress, changes: readonly PlannedChange[], existing: readonly ResourceInfo[]) {
    this.#call = call;
    this.#root = root;
    this.#existing = new Map(existing.map((resource) => [keyOf(resource.path), resource]));
    this.#dependents = groupBy(
      changes.flatMap(({ path, dependsOn }) =>
        dependsOn.map((name) => [keyOf(path.with(-1, name)), path.at(-1) ?? ''] as const),
      ),
    );
  }

  format({ path, type, properties }: PlannedChange, metadata: object = {}): object {
    const [name, now] = [path.at(-1), this.#existing.get(keyOf(path))];
    const owner = path.length === 1 ? this.#root.id : NO_ID;
    const stack_name = now?.stack_name ?? [this.#root.stack_name, ...path.slice(0, -1)].join('-');
    const stack = { tenant: this.#root.project, stack_name, stack_id: now?.stack_id ?? owner, path: '' };
    const { action, status } = splitStatus(now?.resource_status ?? 'INIT_COMPLETE');
    const schema = this.#call.services.brazier.types.find(type);
    return {
      resource_name: name,
      resource_type: type,
      resource_action: action,
      resource_status: status,
      resource_status_reason: now?.resource_status_reason ?? '',
      physical_resource_id: now?.physical_resource_id ?? '',
      creation_time: now?.creation_time ?? null,
      updated_time: now?.updated_time ?? null,
      description: now?.description ?? '',
      resource_identity: { ...stack, path: `/resources/${name}` },
      stack_identity: stack,
      stack_name,
      parent_resource: path.at(-2),
      required_by: this.#dependents.get(keyOf(path)) ?? [],
      metadata,
      attributes: mapValues(schema?.attributes ?? {}, () => null),
      properties: { ...mapValues(schema?.properties ?? {}, () => null), ...properties },
    };
  }
}

/** A nested stack appears as the list of its resources. */
function nest(preview: Preview, changes: readonly PlannedChange[], { metadata }: UncreatedStack): unknown[] {
  const metadataAt = ([name = '', inner]: readonly string[]): object | undefined =>
    inner === undefined ? metadata.get(name) : undefined;
  const members = groupBy(changes.map((change) => [keyOf(change.path.slice(0, -1)), change] as const));
  const below = (path: readonly string[]): unknown[] =>
    (members.get(keyOf(path)) ?? []).map((change) =>
      change.nested && !change.membersUnknown ? below(change.path) : preview.format(change, metadataAt(change.path)),
    );
  return below([]);
}

const SECTIONS: Readonly<Record<PlannedAction, string>> = {
  keep: 'unchanged',
  update: 'updated',
  replace: 'replaced',
  create: 'added',
  delete: 'deleted',
  forget: 'deleted',
};

/** Heat's clients expect a nested stack that stays to count as updated, whatever happens inside it. */
const sectionOf = ({ action, nested }: PlannedChange): string =>
  SECTIONS[action === 'keep' && nested ? 'update' : action];

const SECTION_NAMES = [...new Set(Object.values(SECTIONS))];

const previewUpdate = (method: 'PUT' | 'PATCH', rule: Route['rule']): Route =>
  route({
    method,
    path: `${STACK_PATH}/preview`,
    rule,
    summary: `Preview an update by ${method}`,
    query: { show_nested: flag('Include the resources of nested stacks.') },
    body: { ...UPDATE, show_nested: flag('The same as in the query.') },
    heavy: true,
    reply: shape({ resource_changes: shape(Object.fromEntries(SECTION_NAMES.map((name) => [name, listOf(OBJECT)]))) }),
    async handle(call) {
      const stack = await liveStack(call);
      const { changes } = (await proposeUpdate(call, stack, call.body)).proposal.plan;
      const nestedDepth = (call.query.show_nested ?? call.body.show_nested) ? call.services.limits.nestingDepth : 0;
      const preview = new Preview(call, stack, changes, await call.stacks.resources(stack.id, { nestedDepth }));
      const shown = changes.filter(({ path }) => path.length <= nestedDepth + 1);
      const sections = groupBy(shown.map((change) => [sectionOf(change), preview.format(change)] as const));
      return { resource_changes: Object.fromEntries(SECTION_NAMES.map((name) => [name, sections.get(name) ?? []])) };
    },
  });

export const previewRoutes: readonly Route[] = [
  route({
    method: 'POST',
    path: '/stacks/preview',
    rule: 'stacks:preview',
    summary: 'Preview a new stack',
    body: CREATE,
    heavy: true,
    reply: shape({ stack: OBJECT }),
    async handle(call) {
      const { body, principal, links, services } = call;
      const { source, proposal } = await proposeCreate(call, body);
      const stack = {
        ...proposal,
        id: NO_ID,
        root_stack_id: NO_ID,
        stack_name: body.stack_name,
        stack_status: '',
        stack_status_reason: '',
        creation_time: isoTime(services.clock.now()),
        updated_time: null,
        deletion_time: null,
        stack_owner: principal.userName,
        project: principal.projectId,
        parent: null,
        tags: body.tags ?? [],
        timeout_mins: body.timeout_mins || null,
        disable_rollback: body.disable_rollback ?? true,
      };
      const { changes } = proposal.plan;
      const { region } = await principal.caller.cloud.identity();
      const uncreated = uncreatedStack(services, source, stack, region);
      const resources = nest(new Preview(call, stack, changes, []), changes, uncreated);
      const shown = formatStack(links, { ...stack, outputs: uncreated.outputs }, region);
      const withoutStatus = { stack_status: undefined, stack_status_reason: undefined };
      return { stack: { ...shown, ...withoutStatus, resources } };
    },
  }),
  previewUpdate('PUT', 'stacks:preview_update'),
  previewUpdate('PATCH', 'stacks:preview_update_patch'),
];
