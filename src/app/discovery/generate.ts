import { stateIdOf } from '../../engine/index.ts';
import type { LiveValue, ObjectLink, Setting } from '../../provider/discovery.ts';
import type { Json } from '../../runtime/json.ts';
import type { Session } from '../session.ts';
import { resourceNames } from './names.ts';
import { keyOf, Outsiders, type ParameterUse, parametersFor } from './parameters.ts';
import { linkIn, type Project, type ProjectObject, readProject, specialsIn } from './project.ts';
import { type Selection, select } from './select.ts';
import { skipReasons } from './skip.ts';
import { type Entry, importsText, type Resolve, templateText, written } from './template-text.ts';

const SERVICE_ORDER = ['Neutron', 'Cinder::Volume$', 'Nova', 'Cinder', 'Octavia', 'Designate'].map(
  (name) => new RegExp(name),
);

/** A template for objects that exist, and the environment that imports them. */
export interface Generated {
  readonly template: string;
  readonly imports: string;
  readonly resources: readonly {
    readonly resource_name: string;
    readonly resource_type: string;
    readonly physical_resource_id: string;
    /** What the template cannot say about the object. */
    readonly notes: readonly string[];
  }[];
  readonly skipped: readonly {
    readonly kind: string;
    readonly id: string;
    readonly name: string;
    readonly reason: string;
  }[];
  /** What could not be read. */
  readonly warnings: readonly string[];
}

/** The links and settings in a value, and in the paths of its attributes, that have to be resolved. */
function sourcesIn(value: LiveValue, isResource: (link: ObjectLink) => boolean): (ObjectLink | Setting)[] {
  return specialsIn(value).flatMap(({ is }) => {
    if (is.as === 'attribute') return isResource(is.of) ? sourcesIn(is.path, isResource) : [];
    return is.as === 'setting' || (is.as === 'link' && !isResource(is)) ? is : [];
  });
}

/** Puts each object after those that it refers to, and otherwise keeps their order. */
function inReadingOrder(project: Project, objects: readonly ProjectObject[]): ProjectObject[] {
  const waiting = new Set(objects);
  const visit = (object: ProjectObject | undefined): ProjectObject[] =>
    object && waiting.delete(object)
      ? [...specialsIn(object.properties).flatMap((special) => visit(project.find(linkIn(special)))), object]
      : [];
  const rank = ({ type = '' }: ProjectObject): number => SERVICE_ORDER.findIndex((pattern) => pattern.test(type)) >>> 0;
  return objects.toSorted((a, b) => rank(a) - rank(b)).flatMap(visit);
}

/** Writes a template for the project's objects, and the environment that imports them. It only reads. */
export async function generate(session: Session, selection: Selection = {}): Promise<Generated> {
  const { types } = session.services;
  const project = await readProject(session);
  const outsiders = new Outsiders(session, project);
  const reasons = await skipReasons(project, { types, stateId: await stateIdOf(session.store), outsiders });
  const chosen = select(project, selection, (object) => !reasons.has(object)).filter(({ inline }) => !inline);
  const objects = inReadingOrder(
    project,
    chosen.filter((object) => !reasons.has(object)),
  );
  const names = resourceNames(project, objects);
  const nameOf = (link: ObjectLink): string | undefined => names.get(project.find(link) as ProjectObject);

  const uses = new Map<string, ParameterUse>();
  const notes = new Map(objects.map((object) => [object, [...(object.notes ?? [])]]));
  for (const object of objects) {
    for (const given of sourcesIn(object.properties, (link) => nameOf(link) !== undefined)) {
      const source = uses.get(keyOf(given))?.source ?? (given.as === 'link' ? await outsiders.find(given) : given);
      const users = new Set(uses.get(keyOf(given))?.users).add(names.get(object) as string);
      if (source) uses.set(keyOf(given), { source, users });
      else if (given.as === 'link')
        notes
          .get(object)
          ?.push(`its ${given.kind.split('.')[1]} ${given.id} is deleted or not visible, and is left out`);
    }
  }
  const parameters = parametersFor(uses);
  const resolve: Resolve = (special) => {
    if (special.as === 'attribute') {
      const path = special.path.map((step) => written(step, undefined, resolve, true) as Json);
      const name = nameOf(special.of);
      return name ? { get_attr: [name, ...path] } : special.value;
    }
    const resource = special.as === 'link' && nameOf(special);
    const parameter = parameters.get(keyOf(special));
    return resource ? { get_resource: resource } : parameter && { get_param: parameter.name };
  };

  const resources = objects.map((object) => ({
    resource_name: names.get(object) as string,
    resource_type: object.type as string,
    physical_resource_id: object.id,
    notes: notes.get(object) ?? [],
  }));
  const entries = resources.map(({ resource_name: name, resource_type: type, notes }, at): Entry => {
    const schema = { type: 'map', doc: '', fields: types.find(type)?.properties } as const;
    const properties = written(objects[at]?.properties, schema, resolve);
    return { name, definition: { type, properties }, comments: notes.map((note) => `Note: ${note}.`) };
  });
  const outputs = objects.flatMap((object): Entry[] => {
    const name = names.get(object) as string;
    const { attribute, description } = object.output ?? {};
    return attribute ? [{ name, definition: { description, value: { get_attr: [name, attribute] } } }] : [];
  });
  const { projectName } = await session.caller.cloud.identity();
  return {
    template: templateText(`Generated from the project ${projectName}.`, {
      parameters: [...parameters.values()],
      resources: entries,
      outputs,
    }),
    imports: importsText(Object.fromEntries(resources.map((each) => [each.resource_name, each.physical_resource_id]))),
    resources,
    skipped: chosen.flatMap((object) => {
      const reason = reasons.get(object);
      return reason
        ? { kind: object.noun, id: object.id, name: object.name || String(object.row?.alias ?? ''), reason }
        : [];
    }),
    warnings: project.warnings,
  };
}
