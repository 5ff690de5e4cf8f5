import type { JsonObject } from '../../runtime/json.ts';
import {
  barbicanErrors,
  type CloudState,
  exceedsQuota,
  forbidden,
  noContent,
  notFound,
  ok,
  type Reply,
  type Request,
  type Route,
  route,
  type SandboxService,
} from '../kit/index.ts';
import { createOrder } from './orders.ts';
import { createContainer, createSecret } from './secrets.ts';
import { type Noun, type Owner, type Stored, TABLES } from './tables.ts';

const DEFAULT_PAGE = 10;
const LARGEST_PAGE = 100;

const referenceTo = ({ root }: Request, noun: Noun, id: string): JsonObject => ({
  [`${noun}_ref`]: `${root}/${noun}s/${id}`,
});

function find({ cloud, caller, params }: Request<'id'>, noun: Noun): Stored {
  const stored = TABLES[noun](cloud).require(params.id);
  if (stored.project_id === caller.projectId) return stored;
  throw forbidden(`Access to this ${noun} is not allowed - please review your user/project privileges`);
}

function view(request: Request, noun: Noun, { id, name, creator_id, shown, holds, made }: Stored): JsonObject {
  const held = holds?.filter((each) => TABLES.secret(request.cloud).get(each.id));
  return {
    ...shown,
    ...(noun !== 'order' && { name }),
    ...(made && referenceTo(request, made.noun, made.id)),
    ...referenceTo(request, noun, id),
    secret_refs: held?.map((each) => ({ name: each.name, ...referenceTo(request, 'secret', each.id) })),
    creator_id,
  };
}

/** Barbican paginates by offset, not by marker. */
function list(request: Request, noun: Noun): Reply {
  const { cloud, caller, query } = request;
  const rows = TABLES[noun](cloud)
    .where('project_id', caller.projectId)
    .filter(({ name }) => !query.get('name') || name === query.get('name'));
  const offset = Number(query.get('offset')) || 0;
  const limit = Math.min(Number(query.get('limit')) || DEFAULT_PAGE, cloud.faults.settings.pageSize ?? LARGEST_PAGE);
  return ok({
    [`${noun}s`]: rows.slice(offset, offset + limit).map((row) => view(request, noun, row)),
    total: rows.length,
    next: offset + limit < rows.length ? `${request.root}/${noun}s?limit=${limit}&offset=${offset + limit}` : undefined,
  });
}

function routesOf(noun: Noun, create: (cloud: CloudState, owner: Owner, input: JsonObject) => Stored): Route[] {
  const name = noun.charAt(0).toUpperCase() + noun.slice(1);
  return [
    route(`list${name}s`, `GET /${noun}s`, (request) => list(request, noun)),
    route(`get${name}`, `GET /${noun}s/:id`, (request) => ok(view(request, noun, find(request, noun)))),
    route(`create${name}`, `POST /${noun}s`, (request) => {
      const { cloud, caller, body } = request;
      const total = (): number => TABLES[noun](cloud).count('project_id', caller.projectId) + 1;
      if (exceedsQuota(cloud, caller.projectId, `barbican.${noun}s`, total))
        throw forbidden(`Quota reached for project ${caller.projectId}. No more ${noun}s are allowed.`);
      const { id } = create(cloud, { project_id: caller.projectId, creator_id: caller.userId }, body);
      return { status: noun === 'order' ? 202 : 201, body: referenceTo(request, noun, id) };
    }),
    route(`delete${name}`, `DELETE /${noun}s/:id`, (request) => {
      TABLES[noun](request.cloud).delete(find(request, noun).id);
      return noContent;
    }),
  ];
}

const payloadRoute = route('getPayload', 'GET /secrets/:id/payload', (request) => {
  const { payload, shown } = find(request, 'secret');
  if (payload === undefined) throw notFound('The secret has no payload.');
  const headers = { 'content-type': String((shown.content_types as JsonObject).default) };
  return { status: 200, body: payload, headers };
});

export const barbican: SandboxService = {
  name: 'barbican',
  type: 'key-manager',
  root: '/v1',
  rootInCatalog: false,
  quotas: ['secrets', 'containers', 'orders'],
  errors: barbicanErrors,
  routes: [
    ...routesOf('secret', createSecret),
    ...routesOf('container', createContainer),
    ...routesOf('order', createOrder),
    payloadRoute,
  ],
};
