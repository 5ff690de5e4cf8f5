import { isJsonObject, type JsonObject } from '../../runtime/json.ts';
import {
  aodhErrors,
  badRequest,
  collection,
  defineTable,
  exceedsQuota,
  forbidden,
  MANDATORY,
  notFound,
  preciseTimestamp,
  type Request,
  type SandboxService,
  withDefaults,
} from '../kit/index.ts';
import { storedRule } from './rules.ts';

type Alarm = JsonObject & { readonly id: string; readonly project_id: string };

const alarms = defineTable<Alarm>('aodh.alarm', { missing: (id) => notFound(`Alarm ${id} not found`) });

const ACTION = /^(log|test|(trust\+)?(https?|zaqar)|trust\+heat):/;

function actionsOf(input: JsonObject, field: string): [string, string[]] {
  const actions = Array.isArray(input[field]) ? input[field].map(String) : [];
  const unsupported = actions.find((action) => !ACTION.test(action));
  if (unsupported !== undefined) throw badRequest(`Unsupported action ${unsupported}`);
  return [field, [...new Set(actions)]];
}

/** Builds the record for a create or an update, which both send the whole alarm. */
function alarmFrom({ cloud, caller }: Request<string>, id: string, input: JsonObject): Alarm {
  const common = withDefaults(input, {
    name: MANDATORY,
    type: MANDATORY,
    description: `${input.type} alarm rule`,
    enabled: true,
    repeat_actions: false,
    severity: 'low',
    state: 'insufficient data',
  });
  const periods = (Array.isArray(input.time_constraints) ? input.time_constraints : []).filter(isJsonObject);
  const period = { name: MANDATORY, start: MANDATORY, duration: MANDATORY, description: '', timezone: '' } as const;
  const actions = ['alarm', 'ok', 'insufficient_data'].map((state) => actionsOf(input, `${state}_actions`));
  return {
    ...common,
    ...Object.fromEntries(actions),
    [`${input.type}_rule`]: storedRule(String(input.type), input[`${input.type}_rule`], caller.projectId),
    time_constraints: periods.map((each) => withDefaults(each, period)),
    id,
    project_id: caller.projectId,
    user_id: caller.userId,
    timestamp: preciseTimestamp(cloud),
  };
}

const routes = collection<Alarm>({
  noun: 'Alarm',
  path: '/alarms',
  table: alarms,
  visible: ({ caller }, { project_id }) => project_id === caller.projectId,
  view: (_request, { id, ...alarm }) => ({ alarm_id: id, ...alarm }),
  page({ query }, rows, view) {
    const values = query.getAll('q.value');
    const matches = (alarm: object): boolean =>
      query.getAll('q.field').every((field, at) => String((alarm as JsonObject)[field]) === values[at]);
    return rows.map(view).filter(matches);
  },
  create(request, input) {
    const { cloud, caller } = request;
    const total = (): number => alarms(cloud).count('project_id', caller.projectId) + 1;
    if (exceedsQuota(cloud, caller.projectId, 'aodh.alarms', total))
      throw forbidden(`Alarm quota exceeded for user ${caller.userId} on project ${caller.projectId}`);
    return alarmFrom(request, cloud.random.uuid(), input);
  },
  update: (request, { id }, input) => alarmFrom(request, id, input),
});

export const aodh: SandboxService = {
  name: 'aodh',
  type: 'alarming',
  root: '/v2',
  rootInCatalog: false,
  quotas: ['alarms'],
  errors: aodhErrors,
  routes,
};
