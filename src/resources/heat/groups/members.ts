import type { ChildDefinition, ExpandContext, Expansion } from '../../../provider/composite-type.ts';
import { ResourceFailure } from '../../../provider/context.ts';
import { measure } from '../../../template/value/measure.ts';
import { pythonText, toInteger } from '../../../template/value/python.ts';
import { selectPath } from '../../../template/value/select-path.ts';
import { type MapValue, map, string, type Value } from '../../../template/value/value.ts';

/** Member names and their entries in the child's template, in order. */
export type Members = ReadonlyMap<string, Value>;

/** The limit on the number of values in all members' definitions together. Long text counts as several values. */
const LARGEST_GROUP = 4_000_000;

export function childOf(members: Members): ChildDefinition {
  const resources: MapValue = { kind: 'map', entries: members };
  return {
    template: {
      document: map([
        ['heat_template_version', string('2015-04-30')],
        ['resources', resources],
      ]),
    },
  };
}

/** For a group whose size is not known yet: a child with one member to validate, or none if its type is not known. */
export function sampleOf(definition?: Value): Expansion {
  const checkable = definition !== undefined && fieldOf(definition, 'type').kind !== 'unknown';
  return { child: childOf(new Map(checkable ? [['0', definition]] : [])), sample: true };
}

export const fieldOf = (owner: Value, key: string): Value => selectPath(owner, [string(key)]);

/** A resource's entry in a template, without the keys that have no value. */
export function definitionOf(keys: Readonly<Record<string, Value | undefined>>): MapValue {
  return map(Object.entries(keys).flatMap(([key, value]) => (value && value.kind !== 'null' ? [[key, value]] : [])));
}

/** A lower bound on the resources that a definition expands to, to refuse huge groups of groups before building them. */
function membersIn(definition: Value): number {
  if (pythonText(fieldOf(definition, 'type')) !== 'OS::Heat::ResourceGroup') return 1;
  const properties = fieldOf(definition, 'properties');
  const count = Number(toInteger(fieldOf(properties, 'count'))?.value ?? 0);
  return Math.max(1, count * membersIn(fieldOf(properties, 'resource_def')));
}

/** Throws if the group would exceed the limits. Call it before building any member. */
export function checkSize(ctx: ExpandContext, count: number, definition: Value): void {
  const members = count * membersIn(definition);
  if (members > ctx.maxResources) {
    throw new ResourceFailure(
      `Maximum resources per stack exceeded: ${members} members, and the limit leaves room for ${ctx.maxResources}`,
    );
  }
  if (count * measure(definition).size > LARGEST_GROUP) {
    throw new ResourceFailure(
      `${count} members of this size have more than the limit of ${LARGEST_GROUP} values in all`,
    );
  }
}
