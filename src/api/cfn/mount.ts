import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { admit } from '../auth/admit.ts';
import { Links } from '../heat/links.ts';
import { readText } from '../http/body.ts';
import { originOf } from '../http/origin.ts';
import type { Services } from '../services.ts';
import type { Action, ActionName } from './action.ts';
import { tokenFor } from './authenticate.ts';
import * as changes from './changes.ts';
import { CfnError, invalidValue, toCfnError } from './errors.ts';
import { resultOf, sendCfnDocument, sendCfnFault, wantsJson } from './format.ts';
import * as reads from './reads.ts';
import type { Params } from './signature.ts';

const ACTIONS: Readonly<Record<ActionName, Action>> = { ...changes, ...reads };

const MAX_PARAMS = 5000;

const [PLUS, SPACE] = [0x2b, 0x20];

/** A template is mostly spaces, and `replaceAll` would keep the main thread for a tenth of a second on a large one. */
function plusesAsSpaces(text: string): string {
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at++) if (bytes[at] === PLUS) bytes[at] = SPACE;
  return bytes.toString();
}

function decode(text: string): string {
  try {
    return decodeURIComponent(plusesAsSpaces(text));
  } catch {
    throw new CfnError(400, 'MalformedQueryString', 'The parameters are not percent-encoded UTF-8.');
  }
}

/** Unlike `URLSearchParams`, this refuses bytes that are not UTF-8, which would otherwise change a template unseen. */
function parseParams(text: string): Params {
  const pairs = text.split('&', MAX_PARAMS + 1).filter((pair) => pair !== '');
  if (pairs.length > MAX_PARAMS) throw invalidValue(`A request may have ${MAX_PARAMS} parameters at most.`);
  const params = new Map<string, string>();
  for (const pair of pairs) {
    const equals = pair.includes('=') ? pair.indexOf('=') : pair.length;
    const [name, value] = [decode(pair.slice(0, equals)), decode(pair.slice(equals + 1))];
    if (params.has(name)) throw invalidValue(`The parameter ${name} is given more than once.`);
    if (value.includes('\0')) throw invalidValue(`The parameter ${name} must not contain a NUL character.`);
    params.set(name, value);
  }
  return Object.fromEntries(params);
}

function actionIn({ Action: name }: Params): ActionName {
  if (!name) throw new CfnError(400, 'MissingAction', 'The request names no Action.');
  if (Object.hasOwn(ACTIONS, name)) return name as ActionName;
  const known = Object.keys(ACTIONS).sort().join(', ');
  throw new CfnError(400, 'InvalidAction', `The action ${name} is not one of those that are served: ${known}.`);
}

async function answer(services: Services, request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> {
  let json = wantsJson(request.query);
  try {
    const isPost = request.method === 'POST';
    const body = isPost ? await readText(request.raw, services.settings.max_request_bytes) : '';
    const query = request.url.includes('?') ? request.url.slice(request.url.indexOf('?') + 1) : '';
    const given = parseParams(`${query}&${body}`);
    json = wantsJson(given);
    const name = actionIn(given);
    // Version 4 does not sign the query of a POST, so anyone on the way could have added to it.
    if (isPost && query && given.SignatureVersion !== '2' && !request.headers['x-auth-token'])
      throw invalidValue('A POST with a signature of version 4 must have its parameters in the body.');
    request.headers['x-auth-token'] = await tokenFor(services, request, given, body);

    const { principal, stacks } = await admit(services, request, `cloudformation:${name}`);
    const params = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== ''));
    const call = {
      services,
      principal,
      stacks,
      params,
      request,
      links: new Links(originOf(request, services.settings)),
    };
    const heavy = name in changes || params.StackName === undefined;
    return await services.scheduler.run({
      request,
      reply,
      principal,
      heavy,
      repeatable: !(name in changes),
      namesStack: params.StackName !== undefined,
      readBody: async () => body,
      answer: async () => sendCfnDocument(reply, 200, resultOf(name, await ACTIONS[name](call)), json),
    });
  } catch (error) {
    const fault = toCfnError(error);
    if (fault.status >= 500) request.log.error({ err: error }, 'request failed');
    return sendCfnFault(reply, fault, json);
  }
}

/** CloudFormation's query API, at `/v1`. A GET there with no `Action` is version discovery. */
export function mountCfn(app: FastifyInstance, services: Services): void {
  const schema = {
    summary: "Call an action of CloudFormation's query API",
    description: 'Policy rule: `cloudformation:` and the name of the action.',
    tags: ['cloudformation'],
  };
  app.post('/v1', { schema }, (request, reply) => answer(services, request, reply));
  app.addHook('onRequest', async (request, reply) =>
    request.method === 'GET' && /^\/v1\/?\?(.*&)?Action=/.test(request.url)
      ? answer(services, request, reply)
      : undefined,
  );
}
