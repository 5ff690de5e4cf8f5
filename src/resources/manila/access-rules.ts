import { ignoreNotFound } from '../../openstack/errors.ts';
import { type ObjectContext, pending, ResourceFailure } from '../../provider/context.ts';
import { must, type PropsOf, prop } from '../../provider/schema-builders.ts';
import { callManila } from './api.ts';

export const ruleFields = {
  access_type: prop.string({
    required: true,
    constraints: [must.oneOf('ip', 'user', 'cert', 'cephx')],
    doc: 'How the client is recognised.',
  }),
  access_to: prop.string({ required: true, doc: "The client's address, CIDR or name." }),
  access_level: prop.string({ constraints: [must.oneOf('ro', 'rw')], doc: 'By default `rw`.' }),
};

type Rule = PropsOf<typeof ruleFields>;
type LiveRule = Rule & { readonly id: string; readonly state: string };

const describe = ({ access_type, access_to, access_level = 'rw' }: Rule): string =>
  `${access_type} ${access_to} ${access_level}`;

const includes = (rules: readonly Rule[], rule: Rule): boolean =>
  rules.some((each) => describe(each) === describe(rule));

const rulesOf = async ({ cloud, id }: ObjectContext): Promise<LiveRule[]> =>
  (await callManila<{ access_list: LiveRule[] }>(cloud, 'GET', `/share-access-rules?share_id=${id}`)).access_list;

/** Waits until the back end has applied every change. */
const settledRules = (ctx: ObjectContext): Promise<LiveRule[]> =>
  ctx.until(`the access rules of share ${ctx.id} to be applied`, async () => {
    const rules = await rulesOf(ctx);
    const busy = rules.find(({ state }) => state !== 'active' && state !== 'error');
    return busy ? pending(`${describe(busy)} is ${busy.state}`) : rules;
  });

/** Manila keeps one rule for each client, so a rule whose level changes is removed before it is added again. */
export async function setAccessRules(ctx: ObjectContext, wanted: readonly Rule[]): Promise<void> {
  const act = (action: object): Promise<unknown> => callManila(ctx.cloud, 'POST', `/shares/${ctx.id}/action`, action);
  let live = await settledRules(ctx);
  const unwanted = live.filter((rule) => rule.state === 'error' || !includes(wanted, rule));
  for (const { id } of unwanted) await ignoreNotFound(act({ deny_access: { access_id: id } }));
  if (unwanted.length > 0) live = await settledRules(ctx);
  const missing = new Map(wanted.filter((rule) => !includes(live, rule)).map((rule) => [describe(rule), rule]));
  for (const rule of missing.values()) await act({ allow_access: rule });
  if (missing.size > 0) live = await settledRules(ctx);
  const failed = live.find(({ state }) => state === 'error');
  if (failed)
    throw new ResourceFailure(`Manila could not apply the access rule "${describe(failed)}" of share ${ctx.id}`);
}

export async function observeAccessRules(ctx: ObjectContext, wanted: readonly Rule[]): Promise<readonly Rule[]> {
  const live = await rulesOf(ctx);
  const same = live.every((rule) => includes(wanted, rule)) && wanted.every((rule) => includes(live, rule));
  return same
    ? wanted
    : live.map(({ access_type, access_to, access_level }) => ({ access_type, access_to, access_level }));
}
