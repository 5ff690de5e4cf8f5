import type { TypeRegistry } from '../../engine/index.ts';
import type { Outsiders } from './parameters.ts';
import { linkIn, type Project, type ProjectObject, specialsIn } from './project.ts';

function whyNotWritable({ type, properties = {} }: ProjectObject, types: TypeRegistry): string | undefined {
  const schemas = types.find(type ?? '')?.properties;
  if (!schemas) return 'there is no resource type for it';
  for (const [key, value] of Object.entries(properties)) {
    const allowed = schemas[key]?.constraints?.find((constraint) => constraint.kind === 'allowed_values')?.values;
    if (allowed && typeof value === 'string' && value && !allowed.includes(value))
      return `${type} does not allow the ${key} ${value}`;
  }
  return undefined;
}

function whyOwned({ owner, label }: ProjectObject, stateId: string): string | undefined {
  if (owner) return `it belongs to ${owner}`;
  // This state has a record of all that its stacks own, so its own label on any other object is out of date.
  if (!label || label.state === stateId) return undefined;
  const stack = label.stack.startsWith('~') ? 'a stack' : `the stack ${label.stack}`;
  return `its label says that it belongs to ${stack} of another state (if that state is lost, use "recover")`;
}

async function whyIncomplete({ properties }: ProjectObject, outsiders: Outsiders): Promise<string | undefined> {
  for (const { is } of specialsIn(properties)) {
    if (is.as !== 'link' || is.optional || (await outsiders.nameOf(is)) !== undefined) continue;
    return `its ${is.kind.split('.')[1]} ${is.id} is deleted or not visible, so a template cannot name it`;
  }
  return undefined;
}

/** The objects that `generate` leaves out, each with the reason. */
export async function skipReasons(
  project: Project,
  { types, stateId, outsiders }: { types: TypeRegistry; stateId: string; outsiders: Outsiders },
): Promise<Map<ProjectObject, string>> {
  const examined = project.objects.map(async (object) => {
    const reason = whyOwned(object, stateId) ?? object.skip ?? whyNotWritable(object, types);
    return [object, reason ?? (await whyIncomplete(object, outsiders))] as const;
  });
  const own = new Map(await Promise.all(examined));
  // An object without a name, such as an attachment, is skipped with the object that it is a part of.
  const reasonFor = (object: ProjectObject): string | undefined => {
    const whole = object.name ? undefined : project.find(linkIn(object.partOf));
    if (own.get(object) || !whole || !reasonFor(whole)) return own.get(object);
    return whyOwned(whole, stateId) ?? `its ${whole.noun} ${whole.name || whole.id} is skipped`;
  };
  return new Map(
    project.objects.flatMap((object) => {
      const reason = reasonFor(object);
      return reason ? [[object, reason] as const] : [];
    }),
  );
}
