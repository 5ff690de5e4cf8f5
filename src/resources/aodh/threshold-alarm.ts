import { must, prop } from '../../provider/schema-builders.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { plainTextMap } from '../text-map.ts';
import { alarm } from './alarm.ts';
import { comparison, evaluationPeriods, filters } from './alarm-properties.ts';

const SERVER_METER =
  /^(instance|vcpus|cpu(_util)?|memory(\.usage|\.resident)?|disk\.(root|ephemeral)\.size|(disk(\.device)?\.(read|write)\.(requests|bytes)|network\.(incoming|outgoing)\.(bytes|packets))(\.rate)?)$/;

/** Samples of a server carry its `metering.*` metadata under another prefix than other samples do. */
function metadataFilters(meter: string, metadata: JsonObject): JsonObject[] {
  const prefix = SERVER_METER.test(meter) ? 'user_metadata' : 'metering';
  return Object.entries(plainTextMap(metadata)).map(([key, value]) => ({
    field: `metadata.${prefix}.${key.replace(/^(metadata\.)?((metering|user_metadata)\.)?/, '')}`,
    op: 'eq',
    value,
  }));
}

export const thresholdAlarm = alarm({
  type: 'OS::Aodh::Alarm',
  doc: 'Fires when a statistic of a Ceilometer meter crosses a threshold.',
  support: 'DEPRECATED',
  successor: 'OS::Aodh::GnocchiAggregationByResourcesAlarm',
  caveat: "Aodh no longer has this kind of alarm, and refuses it. The request was checked against Heat's only.",
  kind: 'threshold',
  rule: {
    ...comparison,
    meter_name: prop.string({ required: true, doc: 'Meter to watch.' }),
    statistic: prop.string({
      updatable: true,
      constraints: [must.oneOf('count', 'avg', 'sum', 'min', 'max')],
      doc: "How a period's samples are combined.",
    }),
    period: prop.integer({ updatable: true, doc: 'Length of a period in seconds.' }),
    evaluation_periods: evaluationPeriods,
    matching_metadata: prop.map({ updatable: true, default: {}, doc: 'Metadata that samples must have.' }),
    query: filters,
  },
  send: ({ matching_metadata, query = [], ...rule }) => ({
    ...rule,
    query: [...query, ...metadataFilters(rule.meter_name, matching_metadata)],
  }),
  observe(live, { meter_name, matching_metadata }) {
    const added = metadataFilters(meter_name, matching_metadata);
    const isAdded = (filter: JsonObject): boolean =>
      added.some(({ field, value }) => filter.field === field && filter.value === value);
    return { query: ((live.query ?? []) as JsonObject[]).filter((filter) => !isAdded(filter)) };
  },
});
