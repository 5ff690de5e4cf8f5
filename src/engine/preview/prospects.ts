import type { Diagnostic } from '../../template/diagnostic.ts';
import { measure } from '../../template/measure.ts';
import type { BoundStack } from '../../template/model.ts';
import { fromPlain, toPlain } from '../../template/plain.ts';
import { selectPath } from '../../template/select-path.ts';
import { didYouMean } from '../../template/suggest.ts';
import { type MapValue, markSecret, NULL, type Span, UNKNOWN, type Value } from '../../template/value.ts';
import { readAttribute } from '../attributes.ts';
import { allAttributes, lacksAttribute, noSuchAttribute, SHOW } from '../child-view.ts';
import type { ChildView } from '../composite-type.ts';
import { type ObjectContext, ResourceFailure } from '../context.ts';
import { evaluate, type Resources } from '../evaluate.ts';
import { NOT_LISTENING } from '../host.ts';
import type { Instance } from '../instance.ts';
import { peersOf } from '../links.ts';
import { forHandlers, own } from '../properties.ts';
import { Exact, type LeafType, type LinkView, type ResourceType } from '../resource-type.ts';
import type { Survey } from './survey.ts';

/** What a resource will be once the change is made, as far as that can be told beforehand. */
export interface Prospect {
  readonly type: ResourceType;
  readonly properties: MapValue;
  readonly reference: Value;
  /** A leaf that is left as it is, whose attributes can therefore be read now. */
  readonly untouched?: Instance;
  readonly child?: ChildView;
}

/** A fault in asking a group's member for an attribute. */
class MemberFault extends ResourceFailure {
  readonly severity: Diagnostic['severity'];
  readonly help: string | undefined;

  constructor(message: string, severity: Diagnostic['severity'], help: string | undefined) {
    super(message);
    this.severity = severity;
    this.help = help;
  }
}

class NotKnownYet extends Error {}

function refuse(): never {
  throw new NotKnownYet();
}

const NO_CONTEXT = new Proxy({}, { get: refuse }) as ObjectContext;

/** A local type's attribute is known if it follows from the properties alone, as that of a `Value` does. */
function fromProperties(type: LeafType, properties: MapValue, name: string): Value {
  try {
    const from = { ctx: NO_CONTEXT, properties: forHandlers(type.properties, properties), read: refuse };
    const answer = own(type.attributes, name)?.get(from);
    if (answer instanceof Promise) answer.catch(() => undefined);
    return answer instanceof Exact ? answer.value : UNKNOWN;
  } catch (error) {
    if (error instanceof NotKnownYet) return UNKNOWN;
    throw error;
  }
}

/** One stack's resources as its functions will see them. */
export class Prospects implements Resources {
  readonly byName = new Map<string, Prospect>();
  /** Outputs are being evaluated, where a fault counts for less. */
  inOutputs = false;
  readonly peer: LinkView['peer'];
  readonly #survey: Survey;
  readonly #stack: BoundStack;
  /** The stack's work that has been charged to the survey. */
  #charged: number;

  constructor(survey: Survey, stack: BoundStack) {
    this.#survey = survey;
    this.#stack = stack;
    this.#charged = stack.work();
    this.peer = peersOf(stack, survey.options.blueprint, survey.options.limits);
  }

  /** Gives an unknown once a limit has been passed. */
  async evaluate(expression: Value, report: (faults: readonly Diagnostic[]) => void): Promise<Value> {
    if (this.#survey.overLimit) return UNKNOWN;
    // The functions run before the first `await`, and are paid for before those of any other resource start.
    const evaluation = evaluate(this, expression, report);
    this.#charge(0, expression);
    const value = await evaluation;
    this.#charge(measure(value).size, expression);
    return this.#survey.overLimit ? UNKNOWN : value;
  }

  #charge(values: number, { span }: Value): void {
    const work = this.#stack.work();
    this.#survey.charge(values + work - this.#charged, span);
    this.#charged = work;
  }

  bound(): BoundStack {
    return this.#stack;
  }

  isFailed(): boolean {
    return false;
  }

  availabilityZones(): Value | Promise<Value> {
    return this.#survey.options.run?.world.availabilityZones().then(fromPlain) ?? UNKNOWN;
  }

  reference(name: string): Value {
    return this.byName.get(name)?.reference ?? UNKNOWN;
  }

  attribute(name: string, path: readonly Value[], span?: Span): Value | Promise<Value> {
    const prospect = this.byName.get(name);
    const type = prospect?.type ?? this.#typeOf(name);
    if (!type) return UNKNOWN;
    const declared = Object.keys(type.attributes);
    if (!path[0]) return allAttributes(declared, (one) => this.attribute(name, one, span));
    const key = String(toPlain(path[0]));
    const fault = (message: string, severity: Diagnostic['severity'], help = didYouMean(key, declared)): Value => {
      // Without a span it is a group that asks, and the `get_attr` that asked the group is to blame.
      if (!span) throw new MemberFault(message, severity, help);
      this.#survey.findings.add([{ severity, code: 'unknown-attribute', message, span, help }]);
      return UNKNOWN;
    };
    if (lacksAttribute(type, key)) return fault(noSuchAttribute(name, key), 'error');
    if (!prospect) return UNKNOWN;
    const { properties, untouched, child } = prospect;
    if (type.acceptsAnything) return NULL;
    if (
      !untouched &&
      own(type.attributes, key)?.callback &&
      this.#survey.options.run?.world.host.guests.listening === false
    ) {
      return fault(`${key} of ${name} would lead nowhere: ${NOT_LISTENING}`, this.inOutputs ? 'warning' : 'error');
    }
    if (type.kind === 'leaf') {
      if (untouched) return this.#read(untouched, path);
      return this.#survey.options.blind ? UNKNOWN : foresee(type, properties, key, path);
    }
    if (!child || key === SHOW) return UNKNOWN;
    return type.attribute(child, path, forHandlers(type.properties, properties)).catch((error: unknown) => {
      if (!(error instanceof ResourceFailure)) throw error;
      const message = span ? `${noSuchAttribute(name, key).slice(0, -1)}: ${error.message}` : error.message;
      if (error instanceof MemberFault) return fault(message, error.severity, error.help);
      return fault(message, this.inOutputs ? this.#survey.severityInOutputs : 'error');
    });
  }

  /** For a resource that has not been looked at yet, because it is on a cycle. */
  #typeOf(name: string): ResourceType | undefined {
    const resource = this.#stack.resources.get(name);
    return resource && this.#survey.options.blueprint.typeOf(resource).value;
  }

  #read(instance: Instance, path: readonly Value[]): Value | Promise<Value> {
    const { run } = this.#survey.options;
    // An output's value changes nothing in the plan, so it is not worth a request.
    const cheap = instance.attributes?.has(String(toPlain(path[0] as Value))) || !this.inOutputs;
    if (!run || !cheap) return UNKNOWN;
    const unreadable = (error: unknown): Value => {
      if (error instanceof ResourceFailure) return UNKNOWN;
      throw error;
    };
    try {
      const answer = readAttribute(run, instance, path);
      return answer instanceof Promise ? answer.catch(unreadable) : answer;
    } catch (error) {
      return unreadable(error);
    }
  }
}

function foresee(type: LeafType, properties: MapValue, name: string, path: readonly Value[]): Value {
  const value = type.local ? selectPath(fromProperties(type, properties, name), path.slice(1)) : UNKNOWN;
  return own(type.attributes, name)?.secret ? markSecret(value) : value;
}
