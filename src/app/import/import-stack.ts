import type { Drift, PlannedChange, TypeRegistry } from '../../engine/index.ts';
import type { Cloud } from '../../openstack/cloud.ts';
import type { StackSource } from '../../template/model/model.ts';
import { Refusal } from '../errors.ts';
import type { Stacks } from '../stacks.ts';
import { type HiddenValues, sourceFrom } from './heat-source.ts';
import { type FoundResource, type HeatReading, type HeatStack, readHeatStack } from './heat-stack.ts';

export interface Importer {
  readonly stacks: Stacks;
  readonly cloud: Cloud;
  readonly types: TypeRegistry;
  readonly hidden: HiddenValues;
  /** Told of the source before it is checked, so that diagnostics can quote it. */
  readonly onSource?: (source: StackSource) => void;
  readonly dryRun?: boolean;
}

/** Something that keeps pointing at Heat. */
export interface LeftBehind {
  readonly path: readonly string[];
  readonly message: string;
}

export interface Imported {
  readonly stack_name: string;
  readonly heat_stack_id: string;
  readonly resources: readonly FoundResource[];
  readonly left_behind: readonly LeftBehind[];
  /** Parameters that were given a value other than the one that Heat shows. Heat's is kept. */
  readonly differing_parameters: readonly string[];
  /** Absent in a dry run. */
  readonly drift?: readonly Drift[];
}

const nameOf = ({ path }: Pick<FoundResource, 'path'>): string => path.join('/');

function refuseUnsettled({ stack, resources }: HeatReading): void {
  const unsettled = resources.find(({ status }) => !/^(?!INIT|DELETE).*_COMPLETE$/.test(status));
  const trouble = /IN_PROGRESS$|^DELETE/.test(stack.stack_status)
    ? `it is ${stack.stack_status}`
    : unsettled && `its resource ${nameOf(unsettled)} is ${unsettled.status}`;
  if (trouble) throw new Refusal('not-supported', `${stack.stack_name} cannot be imported while ${trouble} in Heat.`);
}

/** An object that Heat has and we do not would be lost to both once Heat lets go. */
function uncovered(
  found: readonly FoundResource[],
  ours: readonly Pick<PlannedChange, 'path' | 'membersUnknown'>[],
): Refusal | undefined {
  const names = new Set(ours.map(nameOf));
  const open = ours.filter(({ membersUnknown }) => membersUnknown).map((group) => `${nameOf(group)}/`);
  const missed = found.map(nameOf).filter((name) => !names.has(name) && !open.some((group) => name.startsWith(group)));
  if (missed.length === 0) return undefined;
  return new Refusal(
    'invalid',
    `Heat has resources that its template and parameters do not give here: ${missed.join(', ')}.`,
  );
}

function tieToHeat({ type, properties }: PlannedChange, types: TypeRegistry): string | undefined {
  const known = types.find(type);
  const isPolling = properties.user_data_format === 'SOFTWARE_CONFIG' || type === 'OS::Heat::DeployedServer';
  if (isPolling) return 'its agent still polls Heat, and sees no new deployment until the server is replaced';
  if (type.startsWith('AWS::IAM::')) return "its user and keys are Heat's, and open nothing here";
  if (known?.kind !== 'leaf' || !known.signals || properties.signal_transport === 'NO_SIGNAL') return undefined;
  return 'signal URLs and tokens that were handed to guests, alarms or outside callers still lead to Heat';
}

async function adopt(stacks: Stacks, id: string, found: readonly FoundResource[]): Promise<void> {
  const { stack_status, failure } = await stacks.wait(id);
  const refusal =
    stack_status === 'ADOPT_COMPLETE'
      ? uncovered(found, await stacks.resources(id, { nestedDepth: Number.POSITIVE_INFINITY }))
      : new Refusal(
          'invalid',
          `${failure ? `${nameOf(failure)}: ${failure.message}` : stack_status}; nothing was imported.`,
        );
  if (!refusal) return;
  // Half a stack would invite a `down` that deletes what Heat still manages.
  await stacks.abandon(id);
  throw refusal;
}

/** Takes over one of Heat's stacks. Neither Heat nor the cloud is changed. */
export async function importStack(importer: Importer, heatStack: HeatStack): Promise<Imported> {
  const { stacks, cloud, types, hidden, dryRun } = importer;
  const reading = await readHeatStack(cloud, types, heatStack);
  refuseUnsettled(reading);
  const { stack_name: name, id, tags, timeout_mins } = reading.stack;
  const { source, missing, differing } = await sourceFrom(reading, hidden);
  if (missing.length > 0) {
    const flags = missing.map((parameter) => `--parameter ${parameter}=VALUE`).join(' ');
    throw new Refusal(
      'invalid',
      `Heat does not show the hidden parameters of ${name}. Give them with -e FILE, or: ${flags}`,
    );
  }
  importer.onSource?.(source);
  const interrupted = (await stacks.list({ names: [name], actions: ['ADOPT'], statuses: ['IN_PROGRESS'] })).length > 0;
  const { plan, apply } = await stacks.propose(name, source, {
    adopt: reading.adoption,
    keepIds: true,
    only: interrupted ? undefined : 'create',
    tags: tags ?? undefined,
    timeoutMinutes: timeout_mins ?? undefined,
  });
  const refusal = uncovered(reading.resources, plan.changes);
  if (refusal) throw refusal;
  const left_behind = plan.changes.flatMap((change) => {
    const message = tieToHeat(change, types);
    return message ? [{ path: change.path, message }] : [];
  });
  const imported = {
    stack_name: name,
    heat_stack_id: id,
    resources: reading.resources,
    left_behind,
    differing_parameters: differing,
  };
  if (dryRun) return imported;
  await adopt(stacks, (await apply()).id, reading.resources);
  return { ...imported, drift: await stacks.drift(name) };
}
