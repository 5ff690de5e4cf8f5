import { chargeWork, hasWorkBudget } from '../../runtime/work-budget.ts';
import { type Checked, orThrow } from '../diagnostics/diagnostic.ts';
import { Report } from '../diagnostics/report.ts';
import { didYouMean } from '../diagnostics/suggest.ts';
import type { Environment } from '../environment/environment.ts';
import { registryOf } from '../environment/registry.ts';
import { bodyOf } from '../model/body.ts';
import type {
  BoundStack,
  Facade,
  Files,
  ParameterDefinition,
  ResourceDefinition,
  ResourceView,
  StackIdentity,
  Template,
} from '../model/model.ts';
import { checkParameter } from '../model/parameter-values.ts';
import { type ConstraintContext, millisecondsOnPatterns } from '../schema/constraints.ts';
import { measure } from '../value/measure.ts';
import { markSecret, UNKNOWN, type Value } from '../value/value.ts';
import { versionOf } from '../versions.ts';
import { Binder } from './bind-resources.ts';
import { StackScope } from './stack-scope.ts';

export interface BindInput extends ConstraintContext {
  readonly template: Template;
  readonly environment: Environment;
  readonly files: Files;
  readonly identity: StackIdentity;
  readonly facade?: Facade;
  /** The resource that uses this template as its type. Missing parameters are reported as its properties. */
  readonly user?: Pick<ResourceDefinition, 'type' | 'span' | 'typeSpan'>;
  /**
   * `unknown` is for validating: a parameter without a value is unknown, and a fault in an output is an error. With
   * `error`, such a fault is a warning, as it does not keep the stack from being created.
   */
  readonly missingParameters: 'error' | 'unknown';
  /** Lets the registry skip a mapping that leads to no type, as Heat does. */
  readonly hasType?: (name: string) => boolean;
}

/** Time that patterns take counts against a tree's limit on values at this rate. */
const VALUES_PER_MILLISECOND = 2_000;

function reportMissing({ name, span }: ParameterDefinition, { user }: BindInput, report: Report): void {
  if (user)
    report.error(
      'missing-property',
      `Property ${name} not assigned: ${user.type} requires it`,
      user.span ?? user.typeSpan,
    );
  else
    report.error(
      'missing-parameter',
      `The Parameter (${name}) was not provided.`,
      span,
      'give it a value or a default',
    );
}

function noteEmptyValue(name: string, { parameterSpans }: Environment, report: Report): void {
  const message = `parameter "${name}" is listed without a value, so its default is used`;
  const span = parameterSpans?.get(name);
  if (span) report.add({ severity: 'note', code: 'empty-value', message, span, hideSource: true });
}

function bindParameters(input: BindInput, report: Report): Map<string, Value> {
  const { template, environment } = input;
  for (const [name, value] of environment.parameters) {
    if (template.parameters.has(name) || report.full) continue;
    report.add({
      severity: 'error',
      code: 'unknown-parameter',
      message: `The Parameter (${name}) was not defined in template.`,
      span: environment.parameterSpans?.get(name) ?? value.span,
      help: didYouMean(name, template.parameters.keys()),
      // It may be a hidden parameter's name, misspelled.
      ...([...template.parameters.values()].some(({ hidden }) => hidden) && { hideSource: true }),
    });
  }
  const values = new Map<string, Value>();
  for (const [name, parameter] of template.parameters) {
    const candidates = [environment.parameters.get(name), environment.parameterDefaults.get(name), parameter.default];
    const given = candidates.find((value) => value && value.kind !== 'null');
    if (given && given !== candidates[0]) noteEmptyValue(name, environment, report);
    if (!given && input.missingParameters === 'error') reportMissing(parameter, input, report);
    const value = given ? checkParameter(parameter, given, input, report) : UNKNOWN;
    values.set(name, parameter.hidden ? markSecret(value) : value);
  }
  return values;
}

/** Applies parameters and environment to a template, decides its conditions and finds its dependencies. */
export function bindStack(input: BindInput): Checked<BoundStack> {
  const { template, environment, files, identity, limits, hasType = () => true } = input;
  if (hasWorkBudget()) chargeWork(measure(template.document).size);
  const report = new Report();
  const strict = input.missingParameters === 'unknown';
  // A template that is validated alone may be meant for nesting, so `resource_facade` is not an error.
  const unknownFacade: Facade = { metadata: UNKNOWN, updatePolicy: UNKNOWN, deletionPolicy: 'Delete' };
  const facade = input.facade ?? (strict ? unknownFacade : undefined);
  const parameters = bindParameters(input, report);
  const body = bodyOf(template.document, versionOf(template)).value;
  const inputs = { template, body, parameters, files, identity, facade, limits };
  const scope = new StackScope(inputs);
  if (!report.failed) scope.work += Math.floor(millisecondsOnPatterns(report)) * VALUES_PER_MILLISECOND;
  const binder = new Binder(inputs, scope, { registry: registryOf(environment.registry), hasType, strict }, report);
  const resources = binder.resources();
  const outputs = binder.outputs();
  const undecided = new Set<Value>();
  for (const { uncertain, properties, metadata, updatePolicy } of resources.values()) {
    if (uncertain) undecided.add(properties).add(metadata).add(updatePolicy);
  }

  const tryEvaluate = (expression: Value, view: ResourceView): Checked<Value> => {
    const evaluator = scope.evaluator(view);
    evaluator.tentative = undecided.has(expression);
    const value = evaluator.evaluate(expression);
    // A value that was only looked up has cost nothing yet, but whoever asked for it goes on to write it out.
    if (hasWorkBudget()) chargeWork(measure(value).size);
    return { value, diagnostics: evaluator.faults.map(({ diagnostic }) => diagnostic) };
  };
  const evaluate = (expression: Value, view: ResourceView): Value => orThrow(tryEvaluate(expression, view));
  return report.with({ template, parameters, resources, outputs, evaluate, tryEvaluate, work: () => scope.work });
}
