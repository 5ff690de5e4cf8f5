import type { ResourceModule } from '../../provider/resource-type.ts';
import {
  gnocchiAggregationByMetricsAlarm,
  gnocchiAggregationByResourcesAlarm,
  gnocchiResourcesAlarm,
} from './gnocchi-alarms.ts';
import { compositeAlarm, eventAlarm, memberHealthAlarm, prometheusAlarm } from './other-alarms.ts';
import { thresholdAlarm } from './threshold-alarm.ts';

export default {
  types: [
    thresholdAlarm,
    gnocchiResourcesAlarm,
    gnocchiAggregationByMetricsAlarm,
    gnocchiAggregationByResourcesAlarm,
    eventAlarm,
    compositeAlarm,
    memberHealthAlarm,
    prometheusAlarm,
  ],
  // Zaqar makes a queue when it is first posted to, so any name will do.
  lookups: { 'zaqar.queue': async (_cloud, name) => name },
} satisfies ResourceModule;
