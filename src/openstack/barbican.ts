import type { Cloud } from './cloud.ts';
import { ignoreNotFound } from './errors.ts';

export type BarbicanCollection = 'secrets' | 'containers' | 'orders';

/** Barbican names things by URL. Only its last part is used, so a token never goes to a host that a template names. */
export const idInReference = (reference: string): string => reference.replace(/\/+$/, '').split('/').at(-1) as string;

export const barbicanPath = (collection: BarbicanCollection, reference: string): string =>
  `/${collection}/${encodeURIComponent(idInReference(reference))}`;

/** A secret's content as text; `undefined` if it has none. */
export async function secretPayload(cloud: Cloud, reference: string): Promise<string | undefined> {
  const barbican = cloud.service('barbican');
  const path = barbicanPath('secrets', reference);
  const accept = (await barbican.get<{ content_types?: { default: string } }>(path)).content_types?.default;
  return accept === undefined
    ? undefined
    : ignoreNotFound(barbican.get<string>(`${path}/payload`, { headers: { accept } }));
}

/** A container's secrets: name to reference. */
export const secretsIn = (container: { readonly secret_refs?: unknown }): Record<string, string> =>
  Object.fromEntries(
    ((container.secret_refs ?? []) as { name: string; secret_ref: string }[]).map((each) => [
      each.name,
      each.secret_ref,
    ]),
  );
