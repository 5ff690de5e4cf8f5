import { notGenerated } from '../../provider/discovery.ts';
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
  async discover(project) {
    const alarms = await project.list('aodh', '/alarms', { key: '' });
    // An alarm is matched by its generated name, whichever of the types it has.
    return alarms
      .filter(({ project_id }) => project_id === project.projectId)
      .map(({ alarm_id, name }) => notGenerated(eventAlarm.type, 'alarm', { id: String(alarm_id), name }));
  },
} satisfies ResourceModule;
