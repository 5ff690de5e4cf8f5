import { isJsonObject, type Json, type JsonObject, parseJson } from '../../runtime/json.ts';
import { type Collection, collection } from './collection.ts';
import { badRequest, conflict } from './http-error.ts';
import { owns, type Request, type Route } from './service.ts';
import type { Row } from './table.ts';

// The conventions that Ironic, Magnum and Zun share.

export type UuidObject = Row & JsonObject;

/** A collection whose objects show their id as `uuid`, and can be addressed by name too. */
export function uuidCollection<T extends UuidObject>(spec: Collection<T>): Route[] {
  const visible = spec.visible ?? (({ caller }: Request<string>, row: T): boolean => owns(caller, row));
  const idOf = (request: Request<string>, nameOrId: string): string => {
    const named = spec
      .table(request.cloud)
      .where('name', nameOrId)
      .filter((row) => visible(request, row));
    if (named.length > 1) throw conflict('Multiple objects exist with same name. Please use the uuid instead.');
    return named[0]?.id ?? nameOrId;
  };
  const view = (request: Request<string>, row: T): object => ({
    ...(spec.view?.(request, row) ?? row),
    id: undefined,
    uuid: row.id,
  });
  return collection({ updateMethod: 'PATCH', ...spec, view }).map((each) => ({
    ...each,
    handle(request) {
      const { id } = request.params;
      return each.handle(id === undefined ? request : { ...request, params: { id: idOf(request, id) } });
    },
  }));
}

/** The changes that a JSON patch makes to top-level fields. `fields` has those that may change, with their defaults. */
export function patchedFields({ text }: Request<string>, fields: JsonObject): JsonObject {
  const operations = parseJson(text);
  if (!Array.isArray(operations)) throw badRequest('Invalid input for field/attribute patch. It must be a list.');
  const changes = operations.map((operation: Json) => {
    const { op, path, value } = isJsonObject(operation) ? operation : ({} as JsonObject);
    const field = String(path).slice(1);
    if (!Object.hasOwn(fields, field)) throw badRequest(`Couldn't apply patch: '${path}' cannot be updated`);
    if (op === 'add') throw badRequest(`The attribute ${path} has existed, please use 'replace' operation instead.`);
    return [field, op === 'remove' ? fields[field] : value];
  });
  return Object.fromEntries(changes);
}
