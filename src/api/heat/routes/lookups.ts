import { type Route, route } from '../../http/route.ts';
import { shape, TEXT } from '../../http/shapes.ts';

function lookup(method: Route['method'], below?: string): Route {
  return route({
    method,
    path: `/stacks/:stack_name${below ? `/${below}` : ''}` as '/stacks/:stack_name',
    rule: 'stacks:lookup',
    summary: `Find ${below ? `the ${below} of ` : ''}a stack by its name, id or ARN`,
    repeatable: true,
    status: 302,
    reply: shape({ message: TEXT, code: TEXT, title: TEXT }),
    async handle({ stacks, links, params, request, setHeader }) {
      const stack = await stacks.get(params.stack_name);
      const query = new URLSearchParams(request.url.split('?')[1]).toString();
      const location = (below ? links.url(stack, below) : links.url(stack)) + (query && `?${query}`);
      setHeader('location', location);
      return { message: `The resource was found at ${location}`, code: '302 Found', title: 'Found' };
    },
  });
}

/** Heat answers a stack's short address with a redirect to its full one, whatever the method. */
export const lookupRoutes: readonly Route[] = [
  ...(['GET', 'POST', 'PUT', 'PATCH', 'DELETE'] as const).map((method) => lookup(method)),
  ...['resources', 'events', 'template', 'environment', 'files', 'actions'].map((below) => lookup('GET', below)),
  lookup('POST', 'actions'),
];
