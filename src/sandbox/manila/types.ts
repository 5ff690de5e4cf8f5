import { isJsonObject } from '../../runtime/json.ts';
import { accepted, badRequest, bodyOf, collection, conflict, notFound, ok, type Route, route } from '../kit/index.ts';
import { type ShareType, shares, shareTypes } from './tables.ts';

const PUBLIC = 'share_type_access:is_public';
const REQUIRED_SPEC = 'driver_handles_share_servers';

export const typeRoutes: Route[] = [
  ...collection<ShareType>({
    noun: 'ShareType',
    path: '/types',
    key: 'share_type',
    table: shareTypes,
    admin: 'writes',
    statuses: { create: 200, delete: 202 },
    visible: ({ caller }, type) => caller.admin || type[PUBLIC] === true,
    create({ cloud }, { name = '', extra_specs, [PUBLIC]: isPublic = true }) {
      if (!isJsonObject(extra_specs) || !(REQUIRED_SPEC in extra_specs))
        throw badRequest(`Required extra specs '${REQUIRED_SPEC}' not specified.`);
      if (shareTypes(cloud).count('name', name) > 0) throw conflict(`Share Type ${name} already exists.`);
      return {
        id: cloud.random.uuid(),
        name,
        extra_specs: extra_specs as ShareType['extra_specs'],
        [PUBLIC]: isPublic,
      };
    },
    remove({ cloud }, { id }) {
      if (shares(cloud).count('share_type', id) > 0) throw badRequest('Target share type is still in use.');
    },
  }),
  route(
    'setExtraSpecs',
    'POST /types/:id/extra_specs',
    (request) => {
      const { id, extra_specs } = shareTypes(request.cloud).require(request.params.id);
      const given = bodyOf<ShareType['extra_specs']>(request, 'extra_specs');
      shareTypes(request.cloud).update(id, { extra_specs: { ...extra_specs, ...given } });
      return ok({ extra_specs: given });
    },
    { admin: true },
  ),
  route(
    'unsetExtraSpec',
    'DELETE /types/:id/extra_specs/:key',
    ({ cloud, params: { id, key } }) => {
      const { [key]: removed, ...extra_specs } = shareTypes(cloud).require(id).extra_specs;
      if (removed === undefined) throw notFound(`Share Type ${id} has no extra specs with key ${key}.`);
      shareTypes(cloud).update(id, { extra_specs });
      return accepted();
    },
    { admin: true },
  ),
];
