import type { ChildView } from '../../provider/composite-type.ts';
import { type ObjectContext, ResourceFailure } from '../../provider/context.ts';
import { NOT_LISTENING } from '../../provider/host.ts';
import { Exact, type LeafType, type ResourceType } from '../../provider/resource-type.ts';
import type { Siblings } from '../../provider/type-schema.ts';
import type { Diagnostic } from '../../template/diagnostics/diagnostic.ts';
import { didYouMean } from '../../template/diagnostics/suggest.ts';
import type { BoundStack } from '../../template/model/model.ts';
import { measure } from '../../template/value/measure.ts';
import { fromPlain, toPlain } from '../../template/value/plain.ts';
import { selectPath } from '../../template/value/select-path.ts';
import { type MapValue, markSecret, NULL, type Span, UNKNOWN, type Value } from '../../template/value/value.ts';
import { readAttribute } from '../evaluate/attributes.ts';
import { allAttributes, lacksAttribute, noSuchAttribute, SHOW } from '../evaluate/child-view.ts';
import { evaluate, type Resources } from '../evaluate/expression.ts';
import { forHandlers, own } from '../source/properties.ts';
import type { Instance } from '../state/instance.ts';
import type { PlanContext } from './plan-context.ts';
import { peersOf } from './siblings.ts';

/** What a resource will be once the change is made, as far as that can be told beforehand. */
export interface PlannedResource {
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
export class PlanScope implements Resources {
  readonly byName = new Map<string, PlannedResource>();
  /** Set while outputs are evaluated. A fault in an output does not fail the stack. */
  inOutputs = false;
  /** The plan shows the outputs' new values, so they are worth requests to the cloud. */
  readsOutputs = false;
  readonly peer: Siblings['peer'];
  readonly #context: PlanContext;
  readonly #stack: BoundStack;
  readonly #path: readonly string[];
  /** How much of the stack's evaluation work has been counted against the limits. */
  #charged: number;

  constructor(context: PlanContext, stack: BoundStack, path: readonly string[]) {
    this.#context = context;
    this.#stack = stack;
    this.#path = path;
    this.#charged = stack.work();
    this.peer = peersOf(stack, context.options.parsedSource, context.options.limits);
  }

  /** Gives an unknown once a limit has been passed. */
  async evaluate(expression: Value, report: (faults: readonly Diagnostic[]) => void): Promise<Value> {
    if (this.#context.overLimit) return UNKNOWN;
    // Evaluation runs up to its first `await` at once. Counting it here stops the next resource if it passed a limit.
    const evaluation = evaluate(this, expression, report);
    this.#charge(0, expression);
    const value = await evaluation;
    this.#charge(measure(value).size, expression);
    return this.#context.overLimit ? UNKNOWN : value;
  }

  #charge(values: number, { span }: Value): void {
    const work = this.#stack.work();
    this.#context.charge(values + work - this.#charged, span);
    this.#charged = work;
  }

  bound(): BoundStack {
    return this.#stack;
  }

  isFailed(): boolean {
    return false;
  }

  isComposite(name: string): boolean {
    return this.byName.get(name)?.type.kind === 'composite';
  }

  availabilityZones(): Value | Promise<Value> {
    return this.#context.options.run?.services.availabilityZones().then(fromPlain) ?? UNKNOWN;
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
      // There is no span when a group asks its member. The error then belongs to the `get_attr` that asked the group.
      if (!span) throw new MemberFault(message, severity, help);
      this.#context.diagnostics.add([{ severity, code: 'unknown-attribute', message, span, help }], this.#path);
      return UNKNOWN;
    };
    if (lacksAttribute(type, key)) return fault(noSuchAttribute(name, key), 'error');
    if (!prospect) return UNKNOWN;
    const { properties, untouched, child } = prospect;
    if (type.acceptsAnything) return NULL;
    if (
      !untouched &&
      own(type.attributes, key)?.callback &&
      this.#context.options.run?.services.host.guests.listening === false
    ) {
      return fault(`${key} of ${name} would lead nowhere: ${NOT_LISTENING}`, this.inOutputs ? 'warning' : 'error');
    }
    if (type.kind === 'leaf') {
      if (untouched) return this.#read(untouched, path);
      return this.#context.options.blind ? UNKNOWN : plannedAttribute(type, properties, key, path);
    }
    if (!child || key === SHOW) return UNKNOWN;
    return type.attribute(child, path, forHandlers(type.properties, properties)).catch((error: unknown) => {
      if (!(error instanceof ResourceFailure)) throw error;
      const message = span ? `${noSuchAttribute(name, key).slice(0, -1)}: ${error.message}` : error.message;
      if (error instanceof MemberFault) return fault(message, error.severity, error.help);
      return fault(message, this.inOutputs ? this.#context.severityInOutputs : 'error');
    });
  }

  /** The type of a resource that has not been planned yet, because it is on a dependency cycle. */
  #typeOf(name: string): ResourceType | undefined {
    const resource = this.#stack.resources.get(name);
    return resource && this.#context.options.parsedSource.typeOf(resource).value;
  }

  #read(instance: Instance, path: readonly Value[]): Value | Promise<Value> {
    const { run } = this.#context.options;
    const cheap = instance.attributes?.has(String(toPlain(path[0] as Value))) || !this.inOutputs || this.readsOutputs;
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

function plannedAttribute(type: LeafType, properties: MapValue, name: string, path: readonly Value[]): Value {
  const value = type.local ? selectPath(fromProperties(type, properties, name), path.slice(1)) : UNKNOWN;
  return own(type.attributes, name)?.secret ? markSecret(value) : value;
}
