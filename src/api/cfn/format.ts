import type { FastifyReply, FastifyRequest } from 'fastify';
import { isJsonObject, type Json, type JsonObject } from '../../runtime/json.ts';
import { translateError } from '../heat/errors.ts';
import { sendJson } from '../http/mount.ts';

// CloudFormation's replies: XML, unless the query asks for JSON.

/** What XML cannot hold at all becomes the replacement character. */
const escaped = (text: string): string =>
  text
    .replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`)
    .replace(/[^\t\n\r\x20-\ufffd\u{10000}-\u{10ffff}]/gu, '\ufffd');

function xmlOf(content: Json | undefined): string {
  if (!isJsonObject(content)) return escaped(String(content ?? ''));
  return Object.entries(content)
    .map(([name, inner]) => `<${name}>${xmlOf(inner)}</${name}>`)
    .join('');
}

export const wantsJson = ({ query }: FastifyRequest): boolean => (query as JsonObject).ContentType === 'JSON';

export function sendCfnDocument(
  request: FastifyRequest,
  reply: FastifyReply,
  status: number,
  document: object,
): FastifyReply {
  if (wantsJson(request)) return sendJson(reply, status, document);
  return reply
    .code(status)
    .header('content-type', 'application/xml; charset=UTF-8')
    .send(xmlOf(document as JsonObject));
}

export function sendCfnError(error: unknown, request: FastifyRequest, reply: FastifyReply): FastifyReply {
  const { status, message } = translateError(error);
  if (status >= 500) request.log.error({ err: error }, 'request failed');
  const Code =
    { 403: 'AccessDenied', 500: 'InternalFailure', 503: 'ServiceUnavailable' }[status] ?? 'InvalidParameterValue';
  const fault = { Message: message, Code, Type: status >= 500 ? 'Server' : 'Sender' };
  return sendCfnDocument(request, reply, status, { ErrorResponse: { Error: fault } });
}
