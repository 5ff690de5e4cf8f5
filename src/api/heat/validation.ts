import { validate } from '../../app/validate.ts';
import { Exact } from '../../provider/resource-type.ts';
import { type Diagnostic, isError } from '../../template/diagnostics/diagnostic.ts';
import { type Environment, environmentToValue, readEnvironment } from '../../template/environment/environment.ts';
import type { BoundStack } from '../../template/model/model.ts';
import { maskSecrets } from '../../template/value/plain.ts';
import { map, string, type Value } from '../../template/value/value.ts';
import type { Call } from '../http/route.ts';
import { ParameterReport, type TemplateReport } from './parameter-report.ts';
import { isAvailable, unavailable } from './routes/resource-types.ts';
import { completeSource, readSource, type SourceRequest } from './source-request.ts';
import { DiagnosticLocator, templateApiError } from './template-errors.ts';

/** Locating an error costs a search of its file. */
const MAX_LOCATED_ERRORS = 500;

/** Heat lists the templates that are used as types in the registry, each mapped to itself. */
function reportedEnvironment(environment: Environment, bound: BoundStack): Value {
  const used = [...bound.resources.values()].flatMap(({ type, implementation }) =>
    implementation.kind === 'template' && implementation.file === type ? [[type, string(type)] as const] : [],
  );
  const { entries } = environmentToValue({ ...environment, registry: map([...used, ...environment.registry.entries]) });
  return maskSecrets(map([...entries].filter(([section]) => section !== 'encrypted_param_names')));
}

export interface ValidationOptions {
  /** Include the parameters of nested templates. */
  readonly nested?: boolean;
  /** Accept types whose service is not available. */
  readonly anyService?: boolean;
}

/** Checks a request's source as Heat's validation does, and describes its parameters. */
export async function reportValidation(
  call: Call,
  body: SourceRequest,
  { nested = false, anyService = false }: ValidationOptions = {},
): Promise<TemplateReport & { Environment: Exact }> {
  const { limits, brazier, modules, globalEnvironment } = call.services;
  const source = globalEnvironment.addTo(await completeSource(call, await readSource(call, body)));
  const { diagnostics, template, bound, changes } = await validate(source, { limits, modules });

  const locator = new DiagnosticLocator(source, limits);
  const isIgnored = ({ code }: Diagnostic): boolean => code === 'unsupported-type' && anyService;
  const errors = diagnostics.filter((each) => isError(each) && !isIgnored(each)).slice(0, MAX_LOCATED_ERRORS);
  // As in Heat, a bad value alone is no reason to refuse. It is named with other errors, which it may have caused.
  if (errors.some((fault) => !locator.isOfValue(fault)) || !template || !bound)
    throw templateApiError(errors, locator, 'HTTPBadRequest');
  for (const name of new Set(anyService ? [] : changes.map(({ type }) => type))) {
    const type = brazier.types.find(name);
    if (type && !(await isAvailable(call.principal.caller.cloud, type))) throw unavailable(type);
  }

  const environment = readEnvironment(source, template, limits).value;
  const report = new ParameterReport(source, limits).of(template, environment, nested ? limits.nestingDepth : 0);
  return { ...report, Environment: new Exact(globalEnvironment.hideMappings(reportedEnvironment(environment, bound))) };
}
