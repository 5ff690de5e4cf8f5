import type { Clock } from '../runtime/clock.ts';
import type { Random } from '../runtime/random.ts';
import { FaultScriptError } from './faults/check.ts';
import { Faults } from './faults/faults.ts';
import type { Settings } from './faults/schema.ts';
import { Database } from './kit/database.ts';
import { type CloudState, HttpError, type SandboxService } from './kit/index.ts';
import { Schedule } from './kit/schedule.ts';
import { applyTransition } from './kit/transitions.ts';
import { SERVICES, VOCABULARY } from './services.ts';

/** The state of one sandbox. It sets no timers: background work that is due is applied when the next request arrives. */
export class SimulatedCloud implements CloudState {
  readonly database: Database = new Database();
  readonly schedule: Schedule = new Schedule();
  readonly services: readonly SandboxService[] = SERVICES;
  readonly random: Random;
  readonly faults: Faults;
  /** The origin of the current request. Links and the catalog use it. */
  baseUrl: string;
  readonly #clock: Clock;
  #transitionTime: number | undefined;
  #appliedSettings: Settings | undefined;

  constructor(clock: Clock, random: Random, baseUrl: string) {
    this.#clock = clock;
    this.random = random;
    this.baseUrl = baseUrl;
    this.faults = new Faults(() => this.now(), random, VOCABULARY);
  }

  now(): number {
    return this.#transitionTime ?? this.#clock.now();
  }

  /** Seeds a new cloud, and creates what its settings declare. Throws `FaultScriptError` if a service refuses that. */
  applySettings(): void {
    if (this.#appliedSettings === this.faults.settings) return;
    const { quotas } = this.faults.settings;
    const isNew = this.database.table('keystone.domain').size === 0;
    // These objects count as having been there before the quotas were set.
    this.faults.configure({ quotas: undefined });
    try {
      this.database.atomically(() => {
        for (const service of isNew ? this.services : []) service.seed?.(this);
        for (const service of this.services) service.declare?.(this);
      });
    } catch (error) {
      if (!(error instanceof HttpError)) throw error;
      throw new FaultScriptError(`The sandbox cannot create what its settings declare: ${error.message}`);
    } finally {
      this.faults.configure({ quotas });
      this.#appliedSettings = this.faults.settings;
    }
  }

  /** Applies every transition that has fallen due, each at its own moment. */
  catchUp(report: (bug: unknown) => void): void {
    this.applySettings();
    const time = this.#clock.now();
    for (let due = this.schedule.takeDue(this, time); due; due = this.schedule.takeDue(this, time)) {
      const transition = due;
      this.#transitionTime = transition.due;
      try {
        this.database.atomically(() => applyTransition(this, transition));
      } catch (error) {
        // An HttpError here is the 404 for an object that was deleted before its transition was due.
        if (!(error instanceof HttpError)) report(error);
      }
    }
    this.#transitionTime = undefined;
  }
}
