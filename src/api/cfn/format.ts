import type { FastifyReply, FastifyRequest } from 'fastify';
import { translateError } from '../heat/errors.ts';
import { ApiError } from '../http/api-error.ts';
import { sendJson } from '../http/mount.ts';

// CloudFormation's replies: XML, unless the request asks for JSON.

/** A character that XML cannot hold at all becomes the replacement character. */
const escaped = (text: string): string =>
  text
    .replace(/[&<>\r]/g, (mark) => `&#${mark.charCodeAt(0)};`)
    .replace(/[^\t\n\x20-\ufffd\u{10000}-\u{10ffff}]/gu, '\ufffd');

/** An absent member has no element, because clients fail on an empty number or time. */
function xmlOf(content: unknown): string {
  if (Array.isArray(content)) return content.map((item) => `<member>${xmlOf(item)}</member>`).join('');
  if (typeof content !== 'object' || content === null) return escaped(String(content));
  return Object.entries(content)
    .map(([name, inner]) => (inner === undefined || inner === null ? '' : `<${name}>${xmlOf(inner)}</${name}>`))
    .join('');
}

export const wantsJson = (params: unknown): boolean => Object(params).ContentType === 'JSON';

export function sendCfnDocument(reply: FastifyReply, status: number, document: object, json: boolean): FastifyReply {
  if (json) return sendJson(reply, status, document);
  return reply.code(status).header('content-type', 'application/xml; charset=UTF-8').send(xmlOf(document));
}

export const resultOf = (action: string, result: object): object => ({
  [`${action}Response`]: { [`${action}Result`]: result },
});

/** The error's type is sent as CloudFormation's `Code`. */
export function sendCfnFault(reply: FastifyReply, { status, type, message }: ApiError, json: boolean): FastifyReply {
  const fault = { Message: message, Code: type, Type: status >= 500 ? 'Server' : 'Sender' };
  return sendCfnDocument(reply, status, { ErrorResponse: { Error: fault } }, json);
}

const CODES: Readonly<Record<number, string>> = {
  403: 'AccessDenied',
  500: 'InternalFailure',
  503: 'ServiceUnavailable',
};

export const codeOfStatus = (status: number): string => CODES[status] ?? 'InvalidParameterValue';

/** Answers a guest's request that failed. */
export function sendCfnError(error: unknown, request: FastifyRequest, reply: FastifyReply): FastifyReply {
  const { status, message } = translateError(error);
  if (status >= 500) request.log.error({ err: error }, 'request failed');
  return sendCfnFault(reply, new ApiError(status, codeOfStatus(status), message), wantsJson(request.query));
}
