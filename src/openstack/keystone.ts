import type { JsonObject } from '../runtime/json.ts';
import type { Cloud, RequestOptions } from './cloud.ts';
import { hasStatus, ignoreNotFound, LookupError } from './errors.ts';
import { looksLikeId } from './find.ts';

export const ENTITY_KINDS = ['domain', 'project', 'user', 'group', 'role', 'region', 'service'] as const;
export type EntityKind = (typeof ENTITY_KINDS)[number] | 'endpoint';

export interface Entity extends JsonObject {
  readonly id: string;
  readonly name?: string;
}

export interface EntityList {
  readonly entities: readonly Entity[];
  /** Keystone has no pages: past its list limit it leaves the rest out. */
  readonly truncated: boolean;
}

export async function listEntities(
  cloud: Cloud,
  kind: EntityKind,
  query: RequestOptions['query'],
): Promise<EntityList> {
  const reply = await cloud.service('keystone').get<JsonObject>(`/${kind}s`, { query });
  return { entities: reply[`${kind}s`] as Entity[], truncated: reply.truncated === true };
}

export async function getEntity(cloud: Cloud, kind: EntityKind, id: string): Promise<Entity | undefined> {
  // No id looks like these, and in a path they would address another route.
  if (/^\.{0,2}$|\//.test(id)) return undefined;
  const reply = await ignoreNotFound(cloud.service('keystone').get<JsonObject>(`/${kind}s/${encodeURIComponent(id)}`));
  return reply?.[kind] as Entity | undefined;
}

const IN_DOMAINS: readonly EntityKind[] = ['project', 'user', 'group', 'role'];

async function withName(cloud: Cloud, kind: EntityKind, text: string): Promise<Entity | undefined> {
  if (kind === 'region') return undefined;
  const [, name = text, domain] = (IN_DOMAINS.includes(kind) && /^(.*?)\{(.*)\}$/s.exec(text)) || [];
  const domain_id = domain === undefined ? undefined : await findEntityId(cloud, 'domain', domain);
  const { entities, truncated } = await listEntities(cloud, kind, { name, domain_id });
  const namesakes = entities.filter((entity) => entity.name === name);
  if (namesakes.length <= 1 && !truncated) return namesakes[0];
  const ids = [...namesakes.map(({ id }) => id), ...(truncated ? ['...'] : [])].join(', ');
  const qualified = IN_DOMAINS.includes(kind) ? `write "${name}{DOMAIN}" or ` : '';
  throw new LookupError(
    'ambiguous',
    `more than one ${kind} is named "${name}"; ${qualified}use one of these ids: ${ids}`,
  );
}

/** Only administrators may search, but everybody knows their own project and user. */
async function ownId(cloud: Cloud, kind: EntityKind, text: string): Promise<string | undefined> {
  const { projectId, projectName, userId, userName } = await cloud.identity();
  if (kind === 'project' && [projectId, projectName].includes(text)) return projectId;
  return kind === 'user' && [userId, userName].includes(text) ? userId : undefined;
}

/** Takes an id, a name, or `name{domain}`. */
export async function findEntityId(cloud: Cloud, kind: EntityKind, text: string): Promise<string> {
  const likelyId = looksLikeId(text) || (kind === 'domain' && text === 'default');
  try {
    for (const attempt of likelyId ? [getEntity, withName] : [withName, getEntity]) {
      const found = text === '' ? undefined : await attempt(cloud, kind, text);
      if (found) return found.id;
    }
  } catch (error) {
    const own = hasStatus(error, 403) && (await ownId(cloud, kind, text));
    if (own) return own;
    throw error;
  }
  throw new LookupError('missing', `there is no ${kind} with the name or id "${text}"`);
}
