import type { OutputView, ResourceDetail, ResourceInfo, StackDetail, StackView } from '../../app/views.ts';
import type { Exact } from '../../provider/resource-type.ts';
import { maskSecrets, toJsonText } from '../../template/value/plain.ts';
import type { Value } from '../../template/value/value.ts';
import { renderPlace } from './diagnostics.ts';
import { renderRunning } from './operation.ts';
import { renderPending } from './plan.ts';
import { informativeReason, renderPath, renderStatus, renderWait } from './status.ts';
import { fields, table } from './table.ts';
import { bad, paragraphs, section, strong } from './text.ts';

/** A string as it is, and any other value as JSON. */
export const valueText = (value: Value): string => (value.kind === 'string' ? value.value : toJsonText(value));

function exactFields(values: Readonly<Record<string, Exact>>): [string, string][] {
  return Object.entries(values).map(([name, { value }]) => [name, valueText(value)]);
}

/** `mask` hides secrets, for commands such as `up` whose output often ends up in a log. */
export function renderOutputs(outputs: readonly OutputView[], { mask }: { mask: boolean }): string {
  return fields(
    outputs.map(({ output_key, output_value: { value }, output_error }) => [
      output_key,
      output_error ? `${bad('error')}: ${output_error}` : valueText(mask ? maskSecrets(value) : value),
    ]),
  );
}

export function renderStacks(stacks: readonly StackView[]): string {
  return table(
    ['name', 'status', 'created', 'updated', 'tags', 'id'],
    stacks.map((stack) => [
      strong(stack.stack_name),
      renderStatus(stack.stack_status),
      stack.creation_time,
      stack.updated_time ?? '',
      stack.tags.join(','),
      stack.id,
    ]),
  );
}

export function renderStack(stack: StackDetail): string {
  return paragraphs(
    fields([
      ['name', strong(stack.stack_name)],
      ['id', stack.id],
      ['description', stack.description || undefined],
      ['status', renderStatus(stack.stack_status)],
      ['reason', stack.stack_status_reason || undefined],
      ['revision', stack.revision?.toString()],
      ['running', stack.running && renderRunning(stack.running)],
      ['parked', stack.parked],
      ['pending', stack.pending && renderPending(stack.pending)],
      ['protected', stack.protected ? 'yes' : undefined],
      ['parent', stack.parent],
      ['created', stack.creation_time],
      ['updated', stack.updated_time],
      ['deleted', stack.deletion_time],
      ['tags', stack.tags.join(', ') || undefined],
      ['timeout', stack.timeout_mins === null ? undefined : `${stack.timeout_mins} min`],
      ['rollback', stack.disable_rollback ? 'no' : 'on failure'],
    ]),
    section('Parameters', fields(exactFields(stack.parameters))),
    section('Outputs', renderOutputs(stack.outputs ?? [], { mask: false })),
  );
}

function statusDetail({ waiting, resource_status_reason }: ResourceInfo): string {
  return waiting ? renderWait(waiting) : informativeReason(resource_status_reason);
}

export function renderResources(resources: readonly ResourceInfo[]): string {
  return table(
    ['name', 'type', 'status', 'id', 'protected', 'reason'],
    resources.map((resource) => [
      strong(renderPath(resource.path)),
      resource.resource_type,
      renderStatus(resource.resource_status),
      resource.physical_resource_id,
      resource.protected ? 'yes' : '',
      statusDetail(resource),
    ]),
  );
}

export function renderResource(resource: ResourceDetail): string {
  const unread = Object.entries(resource.attribute_errors).map(
    ([name, why]) => [name, `${bad('error')}: ${why}`] as const,
  );
  const properties = Object.entries(resource.properties).map(
    ([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)] as const,
  );
  return paragraphs(
    fields([
      ['name', strong(renderPath(resource.path))],
      ['type', resource.resource_type],
      ['id', resource.physical_resource_id || undefined],
      ['status', renderStatus(resource.resource_status)],
      ['reason', statusDetail(resource) || undefined],
      ['protected', resource.protected ? 'yes' : undefined],
      ['depends on', resource.depends_on.join(', ') || undefined],
      ['required by', resource.required_by.join(', ') || undefined],
      ['updated', resource.updated_time],
      ['defined at', resource.span && renderPlace(resource.span)],
    ]),
    section('Properties', fields(properties)),
    section('Attributes', fields([...exactFields(resource.attributes), ...unread])),
  );
}
