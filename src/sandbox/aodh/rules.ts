import { isJsonObject, type Json, type JsonObject } from '../../runtime/json.ts';
import { type Attributes, badRequest, MANDATORY, withDefaults } from '../kit/index.ts';

const comparison: Attributes = { comparison_operator: 'eq', threshold: MANDATORY };
const gnocchi: Attributes = { ...comparison, aggregation_method: MANDATORY, evaluation_periods: 1, granularity: 60 };
const gnocchiMetric: Attributes = { ...gnocchi, metric: MANDATORY, resource_type: MANDATORY };

/** No release of Aodh has all of these: `threshold` is from old ones and `prometheus` from new ones. */
const RULES: Readonly<Record<string, Attributes>> = {
  threshold: { ...comparison, meter_name: MANDATORY, statistic: 'avg', period: 60, evaluation_periods: 1, query: [] },
  gnocchi_resources_threshold: { ...gnocchiMetric, resource_id: MANDATORY },
  gnocchi_aggregation_by_resources_threshold: { ...gnocchiMetric, query: MANDATORY },
  gnocchi_aggregation_by_metrics_threshold: { ...gnocchi, metrics: MANDATORY },
  event: { event_type: '*', query: [] },
  loadbalancer_member_health: { pool_id: MANDATORY, stack_id: MANDATORY, autoscaling_group_id: MANDATORY },
  prometheus: { ...comparison, query: MANDATORY },
};

/** The rule as Aodh stores it. */
export function storedRule(type: string, rule: Json | undefined, projectId: string): JsonObject {
  if (!isJsonObject(rule)) throw badRequest(`${type}_rule must be set for ${type} type alarm`);
  if (type === 'composite') return compositeRule(rule, projectId);
  if (!Object.hasOwn(RULES, type)) throw badRequest(`Invalid input for field/attribute type. Value: '${type}'.`);
  const stored = withDefaults(rule, RULES[type] as Attributes);
  if (type !== 'gnocchi_aggregation_by_resources_threshold') return stored;
  try {
    const own = { '=': { created_by_project_id: projectId } };
    return { ...stored, query: JSON.stringify({ and: [own, JSON.parse(String(stored.query))] }) };
  } catch {
    throw badRequest(`Invalid input for field/attribute rule/query. Value: '${stored.query}'.`);
  }
}

function compositeRule(rule: Json, projectId: string): JsonObject {
  if (!isJsonObject(rule)) throw badRequest(`Invalid input composite rule: ${JSON.stringify(rule)}`);
  const { type, ...rest } = rule;
  if (type) return { ...storedRule(String(type), rest, projectId), type };
  const [[operator, rules] = [], ...others] = Object.entries(rest);
  if ((operator !== 'and' && operator !== 'or') || !Array.isArray(rules) || others.length > 0)
    throw badRequest('Invalid input composite rule: it should be a dict with an "and" or "or" as key.');
  return { [operator]: rules.map((each) => compositeRule(each, projectId)) };
}
