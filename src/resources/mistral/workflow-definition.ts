import { load } from 'js-yaml';
import { isJsonObject, type Json, type JsonObject } from '../../runtime/json.ts';
import { writeYaml } from '../../template/parse/write-yaml.ts';
import { fromPlain } from '../../template/value/plain.ts';
import type { WorkflowProperties } from './workflow-schema.ts';

// Converts between a workflow's properties and Mistral's workflow language, whose keys have dashes.

const objectOf = (value: unknown): JsonObject => (isJsonObject(value) ? value : {});

function respelt(settings: unknown, from: string, to: string): JsonObject {
  const entries = Object.entries(objectOf(settings)).filter(([, value]) => value !== undefined);
  return Object.fromEntries(entries.map(([key, value]) => [key.replaceAll(from, to), value]));
}

/** The template's `join` is text, and Mistral takes a count only as a number. */
const joinOf = (join: string | undefined): Json | undefined => (join && /^\d+$/.test(join) ? Number(join) : join);

export function writeDefinition(name: string, properties: WorkflowProperties): string {
  const { type, description, tags, input = {}, output, task_defaults, tasks } = properties;
  const ifAny = <T extends object>(value: T | undefined): T | undefined =>
    Object.keys(value ?? {}).length > 0 ? value : undefined;
  const workflow = {
    type,
    description: description || undefined,
    tags: ifAny(tags?.map(String)),
    input: ifAny(Object.keys(input)),
    output: ifAny(output),
    'task-defaults': ifAny(respelt(task_defaults, '_', '-')),
    tasks: Object.fromEntries(
      tasks.map(({ name, join, ...task }) => [name, respelt({ ...task, join: joinOf(join) }, '_', '-')]),
    ),
  };
  return writeYaml(fromPlain({ version: '2.0', [name]: workflow }));
}

/** The properties that a stored definition stands for. Only the names of inputs are part of it. */
export function readDefinition(name: string, text: string, wanted: WorkflowProperties): JsonObject {
  const workflow = objectOf(objectOf(load(text))[name]);
  const inputs = Array.isArray(workflow.input) ? workflow.input : [];
  const names = inputs.flatMap((input) => (isJsonObject(input) ? Object.keys(input) : String(input)));
  const order = wanted.tasks.map((task) => task.name);
  const tasks = Object.entries(objectOf(workflow.tasks))
    .sort(([a], [b]) => order.indexOf(a) - order.indexOf(b))
    .map(([task, settings]) => ({ name: task, ...respelt(settings, '-', '_') }));
  return {
    type: workflow.type ?? 'direct',
    description: workflow.description ?? '',
    tags: workflow.tags ?? [],
    input: Object.fromEntries(names.map((input) => [input, wanted.input?.[input] ?? null])),
    output: workflow.output ?? {},
    task_defaults: respelt(workflow['task-defaults'], '-', '_'),
    tasks,
  };
}
