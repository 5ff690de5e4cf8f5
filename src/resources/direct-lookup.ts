import { hasStatus, LookupError } from '../openstack/errors.ts';
import type { Findable, Lookup } from '../openstack/find.ts';
import type { JsonObject } from '../runtime/json.ts';

/** A lookup for a service that takes a name in place of the id in an object's path. `idField` holds the id. */
export const directLookup =
  ({ service, noun, path, microversion }: Findable, idField: string): Lookup =>
  async (cloud, nameOrId) => {
    const missing = new LookupError('missing', `there is no ${noun} with the name or id "${nameOrId}"`);
    if (/^\.*$/.test(nameOrId)) throw missing;
    try {
      const url = `${path}/${encodeURIComponent(nameOrId)}`;
      return String((await cloud.service(service).get<JsonObject>(url, { microversion }))[idField]);
    } catch (error) {
      if (hasStatus(error, 409)) throw new LookupError('ambiguous', `more than one ${noun} is named "${nameOrId}"`);
      throw hasStatus(error, 400, 404) ? missing : error;
    }
  };
