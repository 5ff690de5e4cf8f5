import { dirname, isAbsolute, join } from 'node:path';
import type { PlannedAction } from '../../engine/index.ts';
import type { Json } from '../../runtime/json.ts';
import { checkFault } from '../../sandbox/faults/check.ts';
import { type FaultSpec, milliseconds } from '../../sandbox/faults/schema.ts';
import { VOCABULARY } from '../../sandbox/services.ts';
import type { Checked } from '../../template/diagnostics/diagnostic.ts';
import { member, Report, suggestOrList } from '../../template/diagnostics/report.ts';
import type { Limits } from '../../template/limits.ts';
import { isWebAddress } from '../../template/model/file-references.ts';
import type { SourceFile } from '../../template/model/model.ts';
import { parseYaml, startOf } from '../../template/parse/yaml.ts';
import { toPlain } from '../../template/value/plain.ts';
import { type MapValue, map, NULL, oneOrMany, type Span, type Value } from '../../template/value/value.ts';

// Reads a `*.test.yaml`. docs/testing.md describes the format.

export interface Inputs {
  /** Paths are relative to the current folder. */
  readonly template: string;
  readonly environments: readonly string[];
  readonly parameters: ReadonlyMap<string, Value>;
}

export interface Signal {
  readonly resource: string;
  readonly data: Json;
  /** Milliseconds to let pass first. */
  readonly after: number;
}

/** Each entry is kept as a value, for its position. Resources are named by their paths: `workers/0/server`. */
export interface Expectations {
  readonly outputs: ReadonlyMap<string, Value>;
  readonly properties: ReadonlyMap<string, Value>;
  readonly plan: ReadonlyMap<string, Value>;
  readonly kept: readonly Value[];
  /** Part of the message with which the step is refused, or `true` for any. */
  readonly refused?: Value;
  /** The same for the reason with which its operation fails. */
  readonly failed?: Value;
}

export interface Step {
  readonly name: string;
  readonly span?: Span;
  /** Absent if the step only sends signals to the stack as it is. */
  readonly inputs?: Inputs;
  readonly faults: readonly FaultSpec[];
  readonly signals: readonly Signal[];
  readonly expect: Expectations;
}

export interface TemplateTest {
  readonly file: SourceFile;
  /** The path of the sandbox's settings. */
  readonly cloud?: string;
  readonly user: 'demo' | 'admin';
  /** The kind of each object that is meant to outlive the stack: `cinder.volume`. */
  readonly retained: readonly string[];
  readonly steps: readonly Step[];
}

const INPUT_KEYS = ['template', 'environments', 'parameters'];
const ACTIONS: readonly PlannedAction[] = ['create', 'update', 'replace', 'delete', 'forget', 'keep'];

class TestReader {
  readonly #file: SourceFile;
  readonly #report: Report;

  constructor(file: SourceFile, report: Report) {
    this.#file = file;
    this.#report = report;
  }

  test(document: Value): TemplateTest {
    const test = this.#map(document, 'a test', [...INPUT_KEYS, 'cloud', 'user', 'retained', 'steps']);
    const steps = this.#report.expect('list', member(test, 'steps'), '"steps"')?.items ?? [];
    if (steps.length === 0)
      this.#report.error('missing-key', 'a test needs at least one step', startOf(this.#file.name));
    const user = member(test, 'user');
    return {
      file: this.#file,
      cloud: this.#paths(test, 'cloud', true)[0],
      user: (user && this.#oneOf(user, 'a user of the sandbox', ['demo', 'admin'] as const)) ?? 'demo',
      retained: this.#texts(test, 'retained'),
      steps: steps.map((step, index) => this.#step(step, index, test)),
    };
  }

  #step(written: Value, index: number, test: MapValue): Step {
    const step = this.#map(written, 'a step', [...INPUT_KEYS, 'name', 'faults', 'signals', 'expect']);
    const signals = oneOrMany(member(step, 'signals')).map((signal) => this.#signal(signal));
    const onlySignals = index > 0 && signals.length > 0 && !INPUT_KEYS.some((key) => step.entries.has(key));
    const label = this.#report.expect('string', member(step, 'name'), '"name"')?.value;
    const expect = this.#expectations(member(step, 'expect') ?? map());
    if (onlySignals && expect.plan.size > 0)
      this.#report.error('invalid-test', 'a step that only sends signals has no plan', step.span);
    return {
      name: `step ${index + 1}${label ? `: ${label}` : ''}`,
      span: step.span,
      inputs: onlySignals ? undefined : this.#inputs(test, step),
      faults: oneOrMany(member(step, 'faults')).map((fault) => this.#fault(fault)),
      signals,
      expect,
    };
  }

  /** A step's inputs are laid over those of the test, not over those of the step before it. */
  #inputs(test: MapValue, step: MapValue): Inputs {
    const [template = ''] = this.#paths(member(step, 'template') ? step : test, 'template', true);
    if (template === '') this.#report.error('missing-key', 'the test or this step needs a "template"', step.span);
    return {
      template,
      environments: [test, step].flatMap((owner) => this.#paths(owner, 'environments')),
      parameters: new Map([test, step].flatMap((owner) => [...this.#report.section(owner, 'parameters').entries])),
    };
  }

  #fault(written: Value): FaultSpec {
    const fault = toPlain(written);
    for (const problem of checkFault(fault, VOCABULARY)) this.#report.error('invalid-fault', problem, written.span);
    return fault as unknown as FaultSpec;
  }

  #signal(written: Value): Signal {
    const signal = this.#map(written, 'a signal', ['resource', 'data', 'after']);
    const resource = member(signal, 'resource');
    if (!resource) this.#report.error('missing-key', 'a signal needs a "resource"', signal.span);
    const delay = member(signal, 'after');
    const after = delay ? milliseconds(delay.kind === 'integer' ? Number(delay.value) : String(toPlain(delay))) : 0;
    if (!(after >= 0)) this.#report.error('wrong-type', '"after" must be a duration such as 30s or 2m', delay?.span);
    return {
      resource: this.#report.expect('string', resource, '"resource"')?.value ?? '',
      data: toPlain(signal.entries.get('data') ?? NULL),
      after,
    };
  }

  #expectations(written: Value): Expectations {
    const report = this.#report;
    const expect = this.#map(written, '"expect"', ['outputs', 'properties', 'plan', 'kept', 'refused', 'failed']);
    const plan = report.section(expect, 'plan').entries;
    for (const action of plan.values()) this.#oneOf(action, 'an action of a plan', ACTIONS);
    const properties = report.section(expect, 'properties').entries;
    for (const [path, value] of properties) report.expect('map', value, `the properties of ${path}`);
    const [refused, failed] = ['refused', 'failed'].map((key) => {
      const value = member(expect, key);
      if (value?.kind === 'boolean') return value.value ? value : undefined;
      return report.expect('string', value, `"${key}"`);
    });
    if (refused && (failed || plan.size > 0))
      report.error('invalid-test', 'a step that is refused has no plan, and cannot fail as well', refused.span);
    const kept = oneOrMany(member(expect, 'kept')).flatMap((path) => report.expect('string', path, 'a path') ?? []);
    return { outputs: report.section(expect, 'outputs').entries, properties, plan, kept, refused, failed };
  }

  #map(value: Value, what: string, keys: readonly string[]): MapValue {
    const found = this.#report.expect('map', value, what) ?? map();
    this.#report.onlyKeys(found, keys, (key) => `"${key}" is not a key of ${what}`);
    return found;
  }

  #oneOf<T extends string>(value: Value, what: string, valid: readonly T[]): T | undefined {
    const text = String(toPlain(value));
    const found = valid.find((choice) => choice === text);
    return (
      found ?? this.#report.error('invalid-test', `"${text}" is not ${what}`, value.span, suggestOrList(text, valid))
    );
  }

  #texts(owner: MapValue, key: string, single = false): string[] {
    const value = member(owner, key);
    const items = single && value ? [value] : oneOrMany(value);
    return items.flatMap((item) => this.#report.expect('string', item, `"${key}"`)?.value ?? []);
  }

  #paths(owner: MapValue, key: string, single = false): string[] {
    const near = (path: string): string => join(dirname(this.#file.name), path);
    return this.#texts(owner, key, single).map((path) => (isAbsolute(path) || isWebAddress(path) ? path : near(path)));
  }
}

export function readTest(file: SourceFile, limits: Limits): Checked<TemplateTest | undefined> {
  const report = new Report();
  const document = report.take(parseYaml(file, limits));
  const test = report.failed ? undefined : new TestReader(file, report).test(document);
  return report.with(report.failed ? undefined : test);
}
