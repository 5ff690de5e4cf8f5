import type { Value } from '../../../template/value/value.ts';
import { InstanceIndex } from '../../graph/instance-index.ts';
import type { Instance } from '../../state/instance.ts';
import { type MoveBatch, type MoveLogEntry, reversed } from '../../state/reorganisation.ts';
import type { StackState } from '../../state/stack-state.ts';
import type { StackReader } from '../../step/stack-reader.ts';

function textsIn(value: Value): string[] {
  if (value.kind === 'string') return [value.value];
  if (value.kind === 'list') return value.items.flatMap(textsIn);
  return value.kind === 'map' ? [...value.entries.values()].flatMap(textsIn) : [];
}

/** The instances whose objects these properties name. An attachment has its volume's id, but is not what that names. */
export function objectsNamedIn({ tree, services }: StackReader, properties: Value): Instance[] {
  return textsIn(properties)
    .flatMap((text) => tree.withHandle(text))
    .filter((instance) => {
      const type = services.types.find(instance.implementation);
      return type?.kind === 'leaf' && !type.local && !type.naturalKey;
    });
}

/**
 * The ids of these instances, of all inside them, and of all that their objects cannot exist without. Deleting the
 * network of a subnet that is to stay would delete that subnet too.
 */
export function retainedWith(run: StackReader, instances: readonly Instance[]): string[] {
  if (instances.length === 0) return [];
  const { tree, services } = run;
  const index = new InstanceIndex(tree, services.types);
  const retained = new Set(instances);
  for (const instance of retained) {
    const providers = index.keys('needs', instance).flatMap((key) => index.declarations.providers.matching(key));
    const others = tree.childOf(instance)?.instances() ?? [
      ...tree.partsOf(instance).values(),
      ...objectsNamedIn(run, instance.applied.resolved),
      ...providers.map(([provider]) => provider),
    ];
    for (const other of others) retained.add((other.owner && tree.above(other)) || other).add(other);
  }
  return Array.from(retained, ({ id }) => id);
}

/** What going back to a revision does, besides converging to the source of that revision. */
export interface Reversal {
  readonly moves: readonly MoveBatch[];
  /** The objects that were imported since then existed before, so they are forgotten and never deleted. */
  readonly retained: readonly string[];
}

const movesSince = ({ moveLog = [] }: StackState, revision: number): MoveLogEntry[] =>
  moveLog.filter((entry) => entry.revision > revision);

/** Why the stack cannot go back to this revision, if it cannot. */
export function obstacleToReversal(root: StackState, revision: number): string | undefined {
  const crossing = movesSince(root, revision).findLast(({ otherStack }) => otherStack !== undefined);
  return (
    crossing &&
    `${root.name} cannot go back across revision ${crossing.revision}, which moved resources between it and the stack ${crossing.otherStack}. Apply a template with "up" instead, with --move if they are to return.`
  );
}

export function reversalTo(run: StackReader, revision: number): Reversal {
  const { root, instances } = run.tree;
  const imported = [...instances.values()].filter(({ importedAt = 0 }) => importedAt > revision);
  return {
    moves: movesSince(root.state, revision)
      .reverse()
      .map(({ moves }) => reversed(moves)),
    retained: retainedWith(run, imported),
  };
}
