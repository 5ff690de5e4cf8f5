import { isDeepStrictEqual } from 'node:util';
import { prop } from '../../provider/schema-builders.ts';
import { alarm } from './alarm.ts';
import { comparison, evaluationPeriods } from './alarm-properties.ts';

const caveat = "Checked against Aodh's API with a stand-in for Gnocchi, so never against real measurements.";

const thresholdProperties = {
  ...comparison,
  evaluation_periods: evaluationPeriods,
  granularity: prop.integer({ updatable: true, doc: 'Length of a period in seconds.' }),
  aggregation_method: prop.string({ updatable: true, doc: 'How measurements are combined, such as `mean`.' }),
};

const metricProperties = {
  metric: prop.string({ required: true, updatable: true, doc: 'Name of the metric.' }),
  resource_type: prop.string({ required: true, updatable: true, doc: "Gnocchi's resource type, such as `instance`." }),
};

export const gnocchiResourcesAlarm = alarm({
  type: 'OS::Aodh::GnocchiResourcesAlarm',
  doc: 'Fires when a metric of one resource crosses a threshold.',
  caveat,
  kind: 'gnocchi_resources_threshold',
  rule: {
    ...thresholdProperties,
    ...metricProperties,
    resource_id: prop.string({ required: true, updatable: true, doc: 'Id of the resource.' }),
  },
});

export const gnocchiAggregationByMetricsAlarm = alarm({
  type: 'OS::Aodh::GnocchiAggregationByMetricsAlarm',
  doc: 'Fires when several metrics, taken together, cross a threshold.',
  caveat,
  kind: 'gnocchi_aggregation_by_metrics_threshold',
  rule: { ...thresholdProperties, metrics: prop.list({ required: true, updatable: true, doc: 'Ids of the metrics.' }) },
});

export const gnocchiAggregationByResourcesAlarm = alarm({
  type: 'OS::Aodh::GnocchiAggregationByResourcesAlarm',
  doc: 'Fires when a metric, taken over all resources that a query finds, crosses a threshold.',
  caveat,
  kind: 'gnocchi_aggregation_by_resources_threshold',
  rule: {
    ...thresholdProperties,
    ...metricProperties,
    query: prop.string({ required: true, updatable: true, doc: "Gnocchi's search for the resources, as JSON text." }),
  },
  observe: (live, { query }) => (isScopedToProject(String(live.query), query) ? { query } : {}),
});

/** True if `stored` is `wanted` as Aodh rewrites it: `{"and": [a filter on the project, the query]}`. */
function isScopedToProject(stored: string, wanted: string): boolean {
  try {
    return isDeepStrictEqual(JSON.parse(stored).and[1], JSON.parse(wanted));
  } catch {
    return false;
  }
}
