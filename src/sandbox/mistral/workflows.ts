import { load } from 'js-yaml';
import { isJsonObject, type Json, type JsonObject } from '../../runtime/json.ts';
import { badRequest, defineTable, HttpError, notFound, type Request, type Row } from '../kit/index.ts';

export type Workflow = Row & { readonly name: string; readonly definition: string; readonly spec: JsonObject };

export const workflows = defineTable<Workflow>('mistral.workflow');

export const objectOf = (value: unknown): JsonObject => (isJsonObject(value) ? value : {});

export const ownWorkflows = ({ cloud, caller }: Request): Workflow[] =>
  workflows(cloud).where('project_id', caller.projectId);

export function requireWorkflow(request: Request, nameOrId: Json | undefined): Workflow {
  const found = ownWorkflows(request).find(({ id, name }) => nameOrId === id || nameOrId === name);
  if (!found) throw notFound(`Workflow not found [workflow_identifier=${nameOrId}, namespace=]`);
  return found;
}

/** Each workflow of a request's text, by name. */
export function parseWorkflows({ text, headers }: Request): [string, JsonObject][] {
  if (headers.accept === 'application/json') throw new HttpError(406, 'Not Acceptable');
  let document: unknown;
  try {
    document = load(text);
  } catch (error) {
    throw badRequest(`Definition could not be parsed: ${(error as Error).message}`);
  }
  const { version, ...specs } = objectOf(document);
  if (Number(version) !== 2) throw badRequest(`Unsupported DSL version: ${version}`);
  return Object.entries(specs).map(([name, spec]) => {
    const tasks = objectOf(objectOf(spec).tasks);
    if (Object.keys(tasks).length === 0) throw badRequest(`Workflow doesn't have any tasks [data=${name}]`);
    const successors = Object.values(tasks).flatMap((task) =>
      ['on-success', 'on-error', 'on-complete', 'requires'].flatMap((key) => objectOf(task)[key] ?? []),
    );
    const missing = successors.find(
      (next) => typeof next === 'string' && !(next in tasks) && !/^(fail|succeed|pause|noop)\b/.test(next),
    );
    if (missing) throw badRequest(`Task '${missing}' not found.`);
    return [name, objectOf(spec)];
  });
}

/** A run must be given exactly the inputs that its workflow lists. */
export function checkInput({ name, spec }: Workflow, input: JsonObject): void {
  const listed = Array.isArray(spec.input) ? spec.input : [];
  const known = listed.flatMap((each) => (isJsonObject(each) ? Object.keys(each) : String(each)));
  const missing = listed.filter((each) => typeof each === 'string' && !(each in input));
  const unexpected = Object.keys(input).filter((key) => !known.includes(key));
  if (missing.length + unexpected.length > 0)
    throw badRequest(`Invalid input [name=${name}, missing=[${missing}], unexpected=[${unexpected}]]`);
}
