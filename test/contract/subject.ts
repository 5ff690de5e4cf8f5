import { expect } from 'vitest';
import type { Drift } from '../../src/engine/plan/plan.ts';
import type { ResourceType } from '../../src/provider/resource-type.ts';
import type { JsonObject } from '../../src/runtime/json.ts';
import { TemplateError } from '../../src/template/diagnostics/diagnostic.ts';
import { toPlain } from '../../src/template/value/plain.ts';
import { hot, type UpOptions, type World } from '../support/world.ts';
import type { Fixture } from './fixture.ts';

export type Stage = 'create' | 'update' | 'replace';

export const MUTATION = /^[A-Z]+ \//;

/** Matchers and functions are left as they are. */
function withWord<T>(data: T, word: string): T {
  if (typeof data === 'string') return data.replaceAll('UNIQUE', word) as T;
  if (Array.isArray(data)) return data.map((item) => withWord(item, word)) as T;
  if (data?.constructor !== Object) return data;
  return Object.fromEntries(Object.entries(data).map((entry) => withWord(entry, word)));
}

/** A fixture's resource, in a stack of its own. */
export class Subject {
  readonly fixture: Fixture;
  readonly #world: World;
  readonly #type: ResourceType;
  readonly #stack: string;
  readonly #options: UpOptions;

  constructor(world: World, type: ResourceType, fixture: Fixture, word: string) {
    this.fixture = withWord(fixture, word);
    this.#world = world;
    this.#type = type;
    this.#stack = word;
    this.#options = { files: this.fixture.files, timeoutMinutes: 20 };
  }

  /** Without a stage, only what surrounds the subject. */
  #template(stage?: Stage, aroundToo: object = {}, instead?: object): object {
    const { type, around = {}, consumed, definition, create, update, replace, selectors = {} } = this.fixture;
    const others = Object.entries(around).map(([name, other]) => [name, { ...(other as object), ...aroundToo }]);
    const properties = instead ?? { ...create, ...(stage !== 'create' && update), ...(stage === 'replace' && replace) };
    if (!stage) return hot(Object.fromEntries(others));
    const selected = Object.entries(selectors).map(([name, path]) => [
      name,
      { value: { get_attr: ['subject', name, ...path] } },
    ]);
    const subject = { type, properties, ...definition };
    return hot({ ...Object.fromEntries(others), ...consumed, subject }, { outputs: Object.fromEntries(selected) });
  }

  async #withGuest(operation: Promise<unknown>, stack = this.#stack): Promise<void> {
    const { guest } = this.fixture;
    const ended = operation.then(
      () => true,
      () => true,
    );
    while (guest && !(await Promise.race([ended, this.#world.clock.sleep(1000)]))) await guest(this.#world, stack);
    await operation;
  }

  /** Returns the mutating requests that it took. */
  async up(stage?: Stage, options: UpOptions = {}): Promise<string[]> {
    const { crashPoints } = this.#world;
    const before = crashPoints.length;
    await this.#withGuest(this.#world.up(this.#stack, this.#template(stage), { ...this.#options, ...options }));
    return crashPoints.slice(before).filter((point) => MUTATION.test(point));
  }

  /** Gives the subject these properties in place of a stage's. Returns why that failed, if it did. */
  async tryUp(properties: object): Promise<string | undefined> {
    const operation = this.#world.tryUp(this.#stack, this.#template('create', {}, properties), this.#options);
    try {
      await this.#withGuest(operation);
    } catch (error) {
      if (error instanceof TemplateError) return error.message;
      throw error;
    }
    const { stack_status, stack_status_reason } = await operation;
    return stack_status.endsWith('COMPLETE') ? undefined : stack_status_reason;
  }

  down(): Promise<void> {
    return this.#withGuest(this.#world.down(this.#stack));
  }

  async id(): Promise<string | undefined> {
    return (await this.#world.ids(this.#stack)).subject;
  }

  /** Each as `path action`. */
  async planned(stage: Stage, options: UpOptions = {}): Promise<string[]> {
    const { changes } = await this.#world.plan(this.#stack, this.#template(stage), {
      ...this.#options,
      ...options,
      quotas: false,
    });
    return changes.filter(({ action }) => action !== 'keep').map(({ path, action }) => `${path.join('.')} ${action}`);
  }

  drift(): Promise<Drift[]> {
    return this.#world.drift(this.#stack);
  }

  /** Every attribute resolves, the fixture's match, and nothing seems left to do. */
  async expectToBe(stage: Stage, when: string): Promise<void> {
    const selected = await this.#world.outputs(this.#stack);
    const all = [...Object.keys({ ...this.#type.attributes, ...this.fixture.expect[stage] }), 'show'];
    const names = all.filter((name) => !(name in selected));
    const shown = await this.#world.stacks.resource(this.#stack, 'subject', { attributes: names });
    const attributes = JSON.stringify({ ...shown.attributes, ...selected });
    const errors = Object.entries(shown.attribute_errors).filter(([name]) => !(name in selected));
    expect(errors.join('; '), `attributes ${when}`).toBe('');
    expect(Object.keys(shown.attributes), `attributes ${when}`).toEqual(expect.arrayContaining(names));
    expect(JSON.parse(attributes), `attributes ${when}: ${attributes}`).toMatchObject(this.fixture.expect[stage] ?? {});
    expect(/.{0,30}brazier-[0-9a-f]{32}/.exec(attributes)?.[0], `a marker shows ${when}`).toBeUndefined();
    expect(await this.planned(stage), `plan ${when}`).toEqual(this.fixture.alwaysReplaced ? ['subject replace'] : []);
    expect(await this.drift(), `drift ${when}`).toEqual([]);
  }

  /**
   * A second stack that adopts the same objects. Each stack's changes are behind the other's back, which makes drift for
   * any type without knowing its API.
   */
  async twin(stage: Stage): Promise<{ drift(): Promise<Drift[]>; abandon(): Promise<unknown>; down(): Promise<void> }> {
    const world = this.#world;
    const name = `${this.#stack}-twin`;
    const adopt = toPlain(await world.stacks.export(this.#stack)) as JsonObject;
    const template = this.#template(stage, { deletion_policy: 'Retain' });
    await world.withOwnersHidden(() => world.up(name, template, { ...this.#options, adopt }));
    return {
      drift: () => world.drift(name),
      abandon: () => world.stacks.abandon(name),
      down: () => this.#withGuest(world.down(name), name),
    };
  }
}
