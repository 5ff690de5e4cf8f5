import * as v from 'valibot';
import type { JsonObject } from '../../../runtime/json.ts';
import { codec, json, jsonObject, optionalNumber, texts } from './codec.ts';

// The documents that Brazier keeps on behalf of guests. All but the last belong to a project, not to a stack.

/** Heat's API and adopt data can leave these texts out. */
const text = v.nullish(v.string(), '');

export const configCodec = codec(
  'software config',
  v.object({
    id: v.string(),
    name: text,
    group: text,
    config: json as v.GenericSchema<string | JsonObject>,
    inputs: v.array(jsonObject),
    outputs: v.array(jsonObject),
    options: jsonObject,
    createdAt: v.number(),
  }),
);

export const deploymentCodec = codec(
  'software deployment',
  v.object({
    id: v.string(),
    serverId: v.string(),
    configId: text,
    action: text,
    status: text,
    statusReason: text,
    inputValues: jsonObject,
    outputValues: v.optional(jsonObject),
    createdAt: v.number(),
    updatedAt: optionalNumber,
  }),
);

export const feedCodec = codec(
  'record of the polled objects',
  v.object({
    paths: texts,
    queue: v.optional(v.object({ name: v.string(), userId: v.string(), password: v.string(), projectId: v.string() })),
    metadata: jsonObject,
  }),
);

/** The base of the URLs that a root stack's guests were given, under the root's id. */
export const SIGNAL_ORIGIN = 'signal-origin';

export const signalOriginCodec = codec('address for the signals of stack', v.object({ url: v.string() }));
