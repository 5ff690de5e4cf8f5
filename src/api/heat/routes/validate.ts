import { badRequest } from '../../http/api-error.ts';
import { commaList, flag } from '../../http/fields.ts';
import { type Route, route } from '../../http/route.ts';
import { listOf, OBJECT, shape, TEXT } from '../../http/shapes.ts';
import { SOURCE } from '../source-request.ts';
import { reportValidation } from '../validation.ts';

const SERVICE_UNAVAILABLE = '99001';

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
      const { ignore_errors: ignored = [], show_nested } = call.query;
      const unknown = ignored.filter((code) => code !== SERVICE_UNAVAILABLE);
      if (unknown.length > 0) throw badRequest(`Invalid codes in ignore_errors : ${unknown.join(', ')}`);
      return reportValidation(call, call.body, { nested: show_nested, anyService: ignored.length > 0 });
    },
  }),
];
