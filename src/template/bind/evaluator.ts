import { chargeWork } from '../../runtime/work-budget.ts';
import type { Diagnostic } from '../diagnostics/diagnostic.ts';
import {
  CallError,
  checkValueCount,
  type FaultCode,
  type FunctionScope,
  positional,
  type TemplateFunction,
} from '../functions/call.ts';
import { choice } from '../functions/conditions.ts';
import { checkCall, findCall, type WrittenCall } from '../functions/table.ts';
import type { ResourceView } from '../model/model.ts';
import { movedTo } from '../parse/source-text.ts';
import { exceededLimit, measure } from '../value/measure.ts';
import { MASK } from '../value/plain.ts';
import { shown } from '../value/python.ts';
import { type Collection, largeContentOf, markSecret, NULL, UNKNOWN, type Value } from '../value/value.ts';
import type { TemplateVersion } from '../versions.ts';

/** What an `if` without a second value gives; the list or map that holds it leaves it out. */
const OMITTED: Value = { kind: 'null' };

/** All the calls of one evaluator may build this many times the values that one result may have. */
export const WORK_FACTOR = 4;

/** The content of large collections that have no calls in that version. Every member of a group may hold the same one. */
const withoutCalls = new WeakMap<object, TemplateVersion>();

export interface Fault {
  readonly diagnostic: Diagnostic & { readonly code: FaultCode };
  /** The name of the function that failed. */
  readonly name: string;
  /** The fault is in a condition, whose result is shared by every expression that uses it. */
  readonly inCondition: boolean;
}

/** Evaluates expressions. A call that fails is recorded and gives an unknown, so that one run finds every fault. */
export class Evaluator {
  readonly faults: Fault[] = [];
  /** Set while evaluating a branch or a resource whose condition is not known yet. */
  tentative = false;
  /** The resource or output that is being evaluated, for messages. */
  subject = 'the template';
  /** Set once a limit has been reached. Every further call then gives an unknown. */
  exhausted = false;
  readonly #scope: FunctionScope;
  readonly #view: ResourceView;
  #inCondition = false;
  #work = 0;

  constructor(makeScope: (evaluator: Evaluator) => FunctionScope, view: ResourceView) {
    this.#scope = makeScope(this);
    this.#view = view;
  }

  evaluate(expression: Value): Value {
    const value = this.#walk(expression);
    const problem = value !== expression && !this.exhausted && exceededLimit(value, this.#scope.limits);
    if (problem)
      return this.#fail(new CallError(`its value ${problem}`, { code: 'limit-exceeded' }), 'expression', expression);
    return value === OMITTED ? NULL : value;
  }

  /** Evaluates with the functions that conditions have. */
  evaluateCondition(expression: Value): Value {
    const outer = this.#inCondition;
    this.#inCondition = true;
    try {
      return this.#walk(expression);
    } finally {
      this.#inCondition = outer;
    }
  }

  /** Whether the condition of a resource, an output or an `if` holds; undefined if that is not known. */
  decide(condition: Value): boolean | undefined {
    try {
      return this.#scope.holds(this.evaluateCondition(condition));
    } catch (error) {
      this.#fail(error, 'condition', condition);
      return undefined;
    }
  }

  /** Evaluates the calls in a value. A value without calls is returned as it is, not copied. */
  #walk(value: Value): Value {
    if (value.kind !== 'list' && value.kind !== 'map') return value;
    const content = this.#inCondition ? undefined : largeContentOf(value);
    if (content && withoutCalls.get(content) === this.#scope.version) return value;
    const result = this.#walkCollection(value);
    if (content && result === value) withoutCalls.set(content, this.#scope.version);
    return result;
  }

  #walkCollection(value: Collection): Value {
    if (value.kind === 'list') {
      const items = value.items.map((item) => this.#walk(item));
      if (items.every((item, index) => item === value.items[index])) return value;
      return { ...value, items: items.filter((item) => item !== OMITTED) };
    }
    const call = findCall(value, this.#scope.version, this.#inCondition);
    if (call) return this.#call(call, value);
    let entries: Map<string, Value> | undefined;
    for (const [key, item] of value.entries) {
      const result = this.#walk(item);
      if (result === item) continue;
      entries ??= new Map(value.entries);
      if (result === OMITTED) entries.delete(key);
      else entries.set(key, result);
    }
    return entries ? { ...value, entries } : value;
  }

  #call(call: WrittenCall, written: Value): Value {
    if (this.exhausted) return UNKNOWN;
    let definition: TemplateFunction;
    try {
      definition = checkCall(call, this.#scope.version, this.#inCondition);
    } catch (error) {
      return this.#fail(error, call.name, written, 'malformed-call');
    }
    try {
      const result = definition === choice ? this.#choose(call.args) : this.#apply(definition, call.args, written);
      return written.secret && result !== OMITTED ? markSecret(result) : result;
    } catch (error) {
      return this.#fail(error, call.name, written);
    }
  }

  #choose(args: Value): Value {
    if (args.kind === 'unknown') return args;
    const [condition, ifTrue, ifFalse = OMITTED] = positional(args, 2);
    const holds = this.decide(condition);
    if (holds !== undefined) return this.#walk(holds ? ifTrue : ifFalse);
    const outer = this.tentative;
    this.tentative = true;
    const secret = [ifTrue, ifFalse].map((branch) => measure(this.#walk(branch)).secret).includes(true);
    this.tentative = outer;
    return secret ? markSecret(UNKNOWN) : UNKNOWN;
  }

  #apply(definition: TemplateFunction, expression: Value, { span }: Value): Value {
    const { limits } = this.#scope;
    const walked = this.#walk(expression);
    const args = walked === OMITTED ? NULL : walked;
    const { unknown, secret, size } = measure(args);
    checkValueCount(size, limits);
    const show = (value: Value): string => (secret ? MASK : shown(value));
    const skipped = this.exhausted || (unknown && !definition.handlesUnknown);
    const result = skipped
      ? UNKNOWN
      : definition.apply(args, {
          scope: this.#scope,
          view: this.#view,
          span,
          show,
          spend: (work) => this.#spend(work),
        });
    if (!definition.looksUp) this.#charge(size, result);
    const located = span ? movedTo(result, span) : result;
    return secret && (!definition.handlesSecret || result.kind === 'unknown') ? markSecret(located) : located;
  }

  #charge(argumentSize: number, result: Value): void {
    const { limits } = this.#scope;
    const problem = exceededLimit(result, limits);
    if (problem) throw new CallError(`the result ${problem}`, { code: 'limit-exceeded' });
    this.#spend(Math.max(argumentSize, measure(result).size));
  }

  #spend(work: number): void {
    chargeWork(work);
    this.#work += work;
    this.#scope.note(work);
    const most = this.#scope.limits.valueNodes * WORK_FACTOR;
    if (this.#work <= most) return;
    const message = `the functions handle more than ${most} values in all (${WORK_FACTOR} times the limit valueNodes)`;
    throw new CallError(message, { code: 'limit-exceeded' });
  }

  #fail(error: unknown, name: string, written: Value, usualCode: FaultCode = 'invalid-argument'): Value {
    if (!(error instanceof CallError)) throw error;
    const { code = usualCode, at, help } = error.details;
    this.exhausted ||= code === 'limit-exceeded';
    // The undecided condition probably exists to exclude the values with which this branch fails.
    if (this.tentative && code === 'invalid-argument') return UNKNOWN;
    // The argument's own position is used only inside this call: elsewhere it could be a hidden value's line.
    const span =
      at?.span && !measure(at).secret && at.span.file === written.span?.file && at.span.line >= written.span.line
        ? at.span
        : written.span;
    // A message about an unknown name is a whole sentence, so it gets no prefix.
    const message = code.startsWith('unknown-') ? error.message : `${name}: ${error.message}`;
    this.faults.push({
      name,
      inCondition: this.#inCondition,
      diagnostic: { severity: 'error', code, message, ...(span && { span }), ...(help && { help }) },
    });
    return UNKNOWN;
  }
}
