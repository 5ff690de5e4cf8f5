import type { IncomingMessage } from 'node:http';
import type { Limits } from '../../template/limits.ts';
import { type JsonBuilder, JsonSyntaxError, parseJsonText } from '../../template/value/json-text.ts';
import { map, type Value } from '../../template/value/value.ts';
import { type ApiError, badRequest, limitExceeded } from './api-error.ts';

const UTF8 = new TextDecoder('utf-8', { fatal: true });

/** Reads the request's body as UTF-8. A body over `maxBytes` is refused without being buffered. */
export async function readText(request: IncomingMessage, maxBytes: number): Promise<string> {
  const tooLarge = (): ApiError => limitExceeded(`JSON body size exceeds maximum allowed size (${maxBytes} bytes).`);
  if (Number(request.headers['content-length']) > maxBytes) throw tooLarge();
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    // Destroying the stream would reset the connection before the client could read the refusal.
    for await (const chunk of request.iterator({ destroyOnReturn: false })) {
      size += chunk.length;
      if (size > maxBytes) break;
      chunks.push(Buffer.from(chunk));
    }
  } catch {
    throw badRequest('The request ended before its body did.');
  }
  if (size > maxBytes) {
    request.resume();
    throw tooLarge();
  }
  try {
    return UTF8.decode(Buffer.concat(chunks));
  } catch {
    throw badRequest('The request body is not UTF-8.');
  }
}

// A template sits a level or two inside the request that carries it.
const ENVELOPE_DEPTH = 2;

/** JSON with its key order and number forms, within the budgets of a template. Undefined if there is no text. */
export function parseBody(text: string, { valueDepth, valueNodes }: Limits): Value | undefined {
  if (text.trim() === '') return undefined;
  const builder: JsonBuilder = {
    maxDepth: valueDepth + ENVELOPE_DEPTH,
    maxValues: valueNodes,
    place: (value) => value,
    map: (pairs) => map(pairs.map(([key, item]) => [key.kind === 'string' ? key.value : '', item])),
  };
  try {
    return parseJsonText(text, builder);
  } catch (error) {
    throw error instanceof JsonSyntaxError ? badRequest(`The request body is not valid JSON: ${error.message}`) : error;
  }
}
