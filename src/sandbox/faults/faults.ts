import type { Random } from '../../runtime/random.ts';
import { checkFault, checkSettings, refuseIfAny, type Vocabulary } from './check.ts';
import { globMatcher } from './glob.ts';
import { type FaultKind, type FaultSpec, milliseconds, type Settings } from './schema.ts';

/** An object that a fault may affect. Its `target` is matched against the id, the name and any other names. */
export interface Subject {
  readonly id?: string;
  readonly name?: string | null;
  readonly aliases?: readonly string[];
  readonly call?: string;
}

export interface Progress {
  readonly occasions: number;
  readonly fired: number;
  readonly firstFiredAt?: number;
}

/** One scripted fault, and how far it has got. */
export class Fault {
  readonly spec: FaultSpec;
  /** The spec's `by`, in milliseconds. */
  readonly by: number;
  progress: Progress = { occasions: 0, fired: 0 };
  readonly #isCall: (name: string) => boolean;
  readonly #isTarget: (name: string) => boolean;

  constructor(spec: FaultSpec) {
    this.spec = spec;
    this.by = milliseconds(spec.by ?? 0);
    this.#isCall = globMatcher(spec.call ?? '*');
    this.#isTarget = globMatcher(spec.target ?? '*');
  }

  get fired(): number {
    return this.progress.fired;
  }

  concerns({ id, name, aliases = [], call = '' }: Subject): boolean {
    return this.#isCall(call) && [id, name, ...aliases].some((text) => this.#isTarget(text ?? ''));
  }

  isOver(now: number): boolean {
    const { nth, times, for: duration } = this.spec;
    const { fired, firstFiredAt = now } = this.progress;
    if (duration !== undefined && now >= firstFiredAt + milliseconds(duration)) return true;
    return fired >= (times ?? (nth !== undefined && duration === undefined ? 1 : Number.POSITIVE_INFINITY));
  }

  /** Counts an occasion, and says whether the fault fires on it. */
  meet(now: number, random: Random): boolean {
    if (this.isOver(now)) return false;
    const { nth = 1, probability } = this.spec;
    const { fired, firstFiredAt = now } = this.progress;
    const occasions = this.progress.occasions + 1;
    const fires = occasions >= nth && (probability === undefined || random.fraction() < probability);
    this.progress = fires ? { occasions, fired: fired + 1, firstFiredAt } : { ...this.progress, occasions };
    return fires;
  }
}

/** The faults and settings that script one sandbox. */
export class Faults {
  #faults: Fault[] = [];
  #settings: Settings = {};
  readonly #now: () => number;
  readonly #random: Random;
  readonly #vocabulary: Vocabulary;

  constructor(now: () => number, random: Random, vocabulary: Vocabulary) {
    this.#vocabulary = vocabulary;
    this.#now = now;
    this.#random = random;
  }

  get settings(): Settings {
    return this.#settings;
  }

  get all(): readonly Fault[] {
    return this.#faults;
  }

  /** Throws `FaultScriptError` for a fault that could never fire as written. */
  add(spec: FaultSpec): Fault {
    refuseIfAny(checkFault(spec, this.#vocabulary));
    const fault = new Fault(spec);
    this.#faults.push(fault);
    return fault;
  }

  remove(fault: Fault): void {
    this.#faults = this.#faults.filter((other) => other !== fault);
  }

  /** Removes every fault; the settings stay. */
  clear(): void {
    this.#faults = [];
  }

  configure(settings: Settings): void {
    refuseIfAny(checkSettings(settings, this.#vocabulary));
    this.#settings = { ...this.#settings, ...settings };
  }

  /** A service calls this wherever this kind of fault could happen. Returns the fault that fires now, if any. */
  take(kind: FaultKind, subject: Subject = {}): Fault | undefined {
    return this.#faults.find(
      (fault) => fault.spec.kind === kind && fault.concerns(subject) && fault.meet(this.#now(), this.#random),
    );
  }

  /** Whether a fault has begun to fire and is not over. It does not count towards `nth`, so views may call it. */
  isActive(kind: FaultKind, subject: Subject = {}): boolean {
    return this.#faults.some(
      (fault) => fault.spec.kind === kind && fault.fired > 0 && fault.concerns(subject) && !fault.isOver(this.#now()),
    );
  }
}
