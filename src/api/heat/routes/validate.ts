import { validate } from '../../../app/validate.ts';
import { Exact } from '../../../provider/resource-type.ts';
import { type Diagnostic, isError } from '../../../template/diagnostics/diagnostic.ts';
import { type Environment, environmentToValue, readEnvironment } from '../../../template/environment/environment.ts';
import type { BoundStack } from '../../../template/model/model.ts';
import { maskSecrets } from '../../../template/value/plain.ts';
import { map, string, type Value } from '../../../template/value/value.ts';
import { badRequest } from '../../http/api-error.ts';
import { commaList, flag } from '../../http/fields.ts';
import { type Route, route } from '../../http/route.ts';
import { listOf, OBJECT, shape, TEXT } from '../../http/shapes.ts';
import { ParameterReport } from '../parameter-report.ts';
import { completeSource, readSource, SOURCE } from '../source-request.ts';
import { DiagnosticLocator, templateApiError } from '../template-errors.ts';
import { isAvailable, unavailable } from './resource-types.ts';

const SERVICE_UNAVAILABLE = '99001';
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

export const validateRoutes: readonly Route[] = [
  route({
    method: 'POST',
    path: '/validate',
    rule: 'stacks:validate_template',
    summary: 'Check a template and list its parameters',
    query: {
      show_nested: flag('Include the parameters of nested templates.'),
      ignore_errors: commaList('`99001` passes over types whose service is not available.'),
    },
    body: SOURCE,
    heavy: true,
    reply: shape({
      Description: TEXT,
      Parameters: OBJECT,
      Environment: OBJECT,
      'ParameterGroups?': listOf(OBJECT),
      'NestedParameters?': OBJECT,
    }),
    async handle(call) {
      const { limits, brazier, modules } = call.services;
      const { ignore_errors: ignored = [], show_nested } = call.query;
      const unknown = ignored.filter((code) => code !== SERVICE_UNAVAILABLE);
      if (unknown.length > 0) throw badRequest(`Invalid codes in ignore_errors : ${unknown.join(', ')}`);
      const source = await completeSource(call, await readSource(call, call.body));
      const { diagnostics, template, bound, changes } = await validate(source, { limits, modules });

      const locator = new DiagnosticLocator(source, limits);
      const counts = (fault: Diagnostic): boolean =>
        !(fault.code === 'unsupported-type' && ignored.length > 0) && !locator.isOfValue(fault);
      const errors = diagnostics.filter(isError).slice(0, MAX_LOCATED_ERRORS).filter(counts);
      if (errors.length > 0 || !template || !bound) throw templateApiError(errors, locator, 'HTTPBadRequest');
      for (const name of new Set(ignored.length > 0 ? [] : changes.map(({ type }) => type))) {
        const type = brazier.types.find(name);
        if (type && !(await isAvailable(call.principal.caller.cloud, type))) throw unavailable(type);
      }

      const environment = readEnvironment(source, template, limits).value;
      const report = new ParameterReport(source, limits).of(
        template,
        environment,
        show_nested ? limits.nestingDepth : 0,
      );
      return { ...report, Environment: new Exact(reportedEnvironment(environment, bound)) };
    },
  }),
];
