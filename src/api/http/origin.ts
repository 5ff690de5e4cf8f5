import type { FastifyRequest } from 'fastify';
import type { Settings } from '../settings.ts';

/** Where the client reaches this server, without a trailing slash. */
export const originOf = (request: FastifyRequest, settings: Settings): string =>
  settings.public_url ?? `${request.protocol}://${request.host}`;
