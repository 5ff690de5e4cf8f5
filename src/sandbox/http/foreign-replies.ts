import type { JsonObject } from '../../runtime/json.ts';
import type { HttpReply } from '../../runtime/transport.ts';
import type { FaultSpec } from '../faults/schema.ts';

const json = (status: number, body: JsonObject): HttpReply => ({
  status,
  headers: { 'content-type': 'application/json' },
  body: JSON.stringify(body),
});

const html = (status: number, body: string): HttpReply => ({ status, headers: { 'content-type': 'text/html' }, body });

/** What a proxy, a gateway or a maintenance page sends in a service's place. */
export function proxyReply({ status: given, format = 'html', message }: FaultSpec): HttpReply {
  const status = Number(given);
  const text = message ?? (status === 404 ? 'Not Found' : 'Down for maintenance');
  if (format === 'empty') return { status, headers: {}, body: '' };
  if (format === 'json') return json(status, { message: text });
  return html(status, `<html><head><title>${status}</title></head><body><h1>${text}</h1></body></html>`);
}

const STOCK_MESSAGE = 'The resource could not be found.';
const WEBOB = json(404, { message: `${STOCK_MESSAGE}<br /><br />\n\n\n`, code: '404 Not Found', title: 'Not Found' });
const PECAN = { code: 404, title: 'Not Found', description: '' };

const UNKNOWN_ROUTES: Readonly<Record<string, HttpReply>> = {
  keystone: html(404, '<!doctype html><h1>Not Found</h1><p>The requested URL was not found on the server.</p>'),
  neutron: json(404, { NeutronError: { type: 'HTTPNotFound', message: STOCK_MESSAGE, detail: '' } }),
  octavia: json(404, PECAN),
  barbican: json(404, PECAN),
  aodh: json(404, { error_message: PECAN }),
  designate: json(404, { code: 404, type: 'not_found', message: 'resource not found' }),
  // Swift takes any path as a container or an object, so its only unknown routes have a wrong version or account.
  swift: html(400, '<html><h1>Bad Request</h1><p>The server could not comply with the request.</p></html>'),
};

/** What the real service sends for a route that it lacks. */
export const unknownRouteReply = (service: string): HttpReply => UNKNOWN_ROUTES[service] ?? WEBOB;
