import { overlaps, parseBlock } from '../../../runtime/ip.ts';
import { conflict } from '../../kit/index.ts';
import * as is from '../attributes.ts';
import { defineKind } from '../kind.ts';
import { meteringLabels, meteringRules, type PluginObject } from './tables.ts';

const labelKind = defineKind<PluginObject>({
  noun: 'MeteringLabel',
  path: '/metering/metering-labels',
  key: 'metering_label',
  table: meteringLabels,
  bare: true,
  admin: 'writes',
  attributes: {
    name: { as: is.text, default: '' },
    description: { as: is.text, default: '' },
    shared: { as: is.boolean, default: false },
  },
  cleanUp(cloud, { id }) {
    for (const rule of meteringRules(cloud).where('metering_label_id', id)) meteringRules(cloud).delete(rule.id);
  },
});

function countSameTraffic(a: PluginObject, b: PluginObject): boolean {
  const [first, second] = [a, b].map(({ remote_ip_prefix }) => parseBlock(String(remote_ip_prefix)));
  return (
    a.direction === b.direction && a.excluded === b.excluded && Boolean(first && second && overlaps(first, second))
  );
}

const ruleKind = defineKind<PluginObject>({
  noun: 'MeteringRule',
  path: '/metering/metering-label-rules',
  key: 'metering_label_rule',
  table: meteringRules,
  bare: true,
  admin: 'writes',
  attributes: {
    metering_label_id: { as: is.text, required: true },
    remote_ip_prefix: { as: is.prefix, required: true },
    direction: { as: is.oneOf('ingress', 'egress'), required: true },
    excluded: { as: is.boolean, default: false },
  },
  create(call, draft) {
    const { id } = labelKind.find(call, String(draft.metering_label_id));
    const others = meteringRules(call.cloud).where('metering_label_id', id);
    if (!others.some((other) => countSameTraffic(other, draft))) return draft;
    const message = `Metering label rule with remote_ip_prefix '${draft.remote_ip_prefix}' overlaps another.`;
    throw conflict(message, 'MeteringLabelRuleOverlaps');
  },
});

export const meteringKinds = [labelKind, ruleKind];
