import type { ObjectContext } from '../../provider/context.ts';
import type { LeafType, Problem, TypeSchema } from '../../provider/resource-type.ts';
import { type Body, byName, type Marker, type RestObject, restResource } from '../../provider/rest/rest-resource.ts';
import type { Props, PropsOf } from '../../provider/schema-builders.ts';
import type { Json, JsonObject } from '../../runtime/json.ts';
import { alarmProperties } from './alarm-properties.ts';

export interface AlarmKind<R extends Props>
  extends Pick<TypeSchema, 'type' | 'doc' | 'caveat' | 'support' | 'successor'> {
  /** Aodh's name for this kind. */
  readonly kind: string;
  /** The properties that make up its rule. */
  readonly rule: R;
  /** The rule as Aodh takes it, if that is not simply those properties. */
  send?(rule: PropsOf<R>): JsonObject;
  /** The properties whose live values cannot be read directly from the rule's fields. */
  observe?(live: JsonObject, rule: PropsOf<R>): JsonObject;
}

const STATES = ['alarm', 'ok', 'insufficient_data'];
const QUEUE = /^trust\+zaqar:\/*\?/;

const asGeneratedName: Marker = {
  ...byName,
  query: (_marker, { name }) => ({ 'q.field': 'name', 'q.op': 'eq', 'q.value': String(name) }),
};

const textsOf = (list: Json | undefined): string[] => (Array.isArray(list) ? list.filter(Boolean).map(String) : []);

/** Declares one kind of alarm. */
export function alarm<R extends Props>({ kind, rule, send, observe, ...described }: AlarmKind<R>): LeafType {
  const properties: Props = { ...alarmProperties, ...rule };
  const ruleKey = `${kind}_rule`;
  const ruleOf = (given: object): PropsOf<R> =>
    Object.fromEntries(Object.entries(given).filter(([name]) => Object.hasOwn(rule, name))) as PropsOf<R>;

  return restResource({
    ...described,
    properties,
    api: {
      service: 'aodh',
      path: '/alarms',
      noun: 'alarm',
      idField: 'alarm_id',
      marker: asGeneratedName,
      deletesAtOnce: true,
      // Aodh's update replaces the whole alarm, so the name and state are sent back as they are.
      body: async (_changed, { ctx, properties: given, change }) => ({
        ...commonFields(given as JsonObject),
        name: change ? undefined : ctx.physicalName,
        ...(change && (await keptFields(ctx as ObjectContext))),
        type: kind,
        [ruleKey]: send ? send(ruleOf(given)) : (ruleOf(given) as JsonObject),
      }),
    },
    validate: (given) => actionProblems(given as JsonObject),
    override(rest) {
      const switchTo = async (ctx: ObjectContext, given: PropsOf<Props>, enabled: unknown): Promise<void> => {
        await rest.update(ctx, { before: given, after: { ...given, enabled }, changed: new Set(), attempted: [] });
      };
      return {
        observe(live, given, ctx) {
          const liveRule = (live[ruleKey] ?? {}) as JsonObject;
          const flat = {
            ...live,
            ...liveRule,
            ...observe?.(liveRule, ruleOf(given)),
            ...liveActions(live, given as JsonObject),
          };
          return rest.observe(flat as RestObject, given, ctx);
        },
        suspension: {
          suspend: (ctx, given) => switchTo(ctx, given, false),
          resume: (ctx, given) => switchTo(ctx, given, given.enabled),
        },
      };
    },
  });
}

function commonFields(given: JsonObject): Body {
  const { description, enabled, severity, repeat_actions, time_constraints } = given;
  const actions = STATES.map((state) => {
    const queues = textsOf(given[`${state}_queues`]).map(
      (name) => `trust+zaqar://?queue_name=${encodeURIComponent(name)}`,
    );
    return [`${state}_actions`, [...textsOf(given[`${state}_actions`]), ...queues]];
  });
  return { description, enabled, severity, repeat_actions, time_constraints, ...Object.fromEntries(actions) };
}

async function keptFields(ctx: ObjectContext): Promise<Body> {
  const { name, state } = await ctx.cloud.service('aodh').get<RestObject>(`/alarms/${ctx.id}`);
  return { name, state };
}

/** The live actions and queues as properties. Aodh stores queues as action URLs, and removes duplicates. */
function liveActions(live: JsonObject, given: JsonObject): JsonObject {
  const entries = STATES.flatMap((state) => {
    const [all, wanted] = [textsOf(live[`${state}_actions`]), given[`${state}_actions`]];
    const urls = all.filter((url) => !QUEUE.test(url));
    const queues = all
      .filter((url) => QUEUE.test(url))
      .map((url) => new URLSearchParams(url.replace(QUEUE, '')).get('queue_name'));
    const isSame = String([...new Set(textsOf(wanted))].sort()) === String(urls.toSorted());
    return [
      [`${state}_actions`, isSame ? wanted : urls],
      [`${state}_queues`, queues],
    ];
  });
  return Object.fromEntries(entries);
}

function actionProblems(given: JsonObject): Problem[] {
  return STATES.map((state) => `${state}_actions`).flatMap((name) =>
    ((given[name] ?? []) as Json[]).flatMap((action, index) =>
      action && !/^[a-z][\w+.-]*:/i.test(String(action))
        ? [{ path: [name, index], message: "an action is a URL, such as a scaling policy's alarm_url attribute" }]
        : [],
    ),
  );
}
