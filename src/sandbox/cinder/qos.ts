import { accepted, badRequest, collection, conflict, ok, type Reply, type Request, route } from '../kit/index.ts';
import type { TextMap } from '../kit/nova-cinder.ts';
import { withoutKeys } from '../kit/nova-cinder.ts';
import { type QosSpecs, qosSpecs, volumeTypes } from './tables.ts';

const ADMIN = { admin: true };

function checkedConsumer(consumer: string): string {
  if (['front-end', 'back-end', 'both'].includes(consumer)) return consumer;
  throw badRequest("Invalid qos specs: Valid consumer of QoS specs are: ['front-end', 'back-end', 'both']");
}

const specsOf = ({ cloud, params }: Request<'id'>): QosSpecs => qosSpecs(cloud).require(params.id);

function deleteKeys(request: Request<'id'>): Reply {
  const { id, specs } = specsOf(request);
  const keys = (request.body.keys ?? []) as readonly string[];
  const absent = keys.find((key) => !Object.hasOwn(specs, key));
  if (absent !== undefined) throw badRequest(`QoS spec ${id} has no spec with key ${absent}.`);
  qosSpecs(request.cloud).update(id, { specs: withoutKeys(specs, ...keys) });
  return accepted();
}

function associate(request: Request<'id'>, join: boolean): Reply {
  const { id } = specsOf(request);
  const type = volumeTypes(request.cloud).require(request.query.get('vol_type_id') ?? '');
  if (join && type.qos_specs_id && type.qos_specs_id !== id) {
    throw badRequest(
      `Invalid volume type: Type ${type.id} is already associated with another qos specs: ${type.qos_specs_id}`,
    );
  }
  volumeTypes(request.cloud).update(type.id, { qos_specs_id: join ? id : null });
  return accepted();
}

function listAssociations(request: Request<'id'>): Reply {
  const types = volumeTypes(request.cloud).where('qos_specs_id', specsOf(request).id);
  return ok({ qos_associations: types.map(({ id, name }) => ({ association_type: 'volume_type', id, name })) });
}

export const qosRoutes = [
  ...collection<QosSpecs, TextMap>({
    noun: 'QosSpec',
    path: '/qos-specs',
    key: 'qos_specs',
    listKey: 'qos_specs',
    table: qosSpecs,
    admin: 'all',
    // Cinder stores the name as a spec, not as a column, so a list filtered by name is always empty.
    visible: ({ query }) => !query.has('name'),
    statuses: { create: 200, delete: 202 },
    create({ cloud }, { name = '', consumer = 'back-end', ...specs }) {
      if (qosSpecs(cloud).count('name', name) > 0) throw conflict(`QoS Specs ${name} already exists.`);
      return { id: cloud.random.uuid(), name, consumer: checkedConsumer(consumer), specs };
    },
    update: (_request, row, { consumer = row.consumer, ...specs }) => ({
      consumer: checkedConsumer(consumer),
      specs: { ...row.specs, ...specs },
    }),
    remove({ cloud, query }, { id }) {
      const types = volumeTypes(cloud).where('qos_specs_id', id);
      if (types.length > 0 && query.get('force')?.toLowerCase() !== 'true') throw badRequest('Qos specs still in use.');
      for (const type of types) volumeTypes(cloud).update(type.id, { qos_specs_id: null });
    },
  }),
  route('deleteQosKeys', 'PUT /qos-specs/:id/delete_keys', deleteKeys, ADMIN),
  route('listQosAssociations', 'GET /qos-specs/:id/associations', listAssociations, ADMIN),
  route('associateQos', 'GET /qos-specs/:id/associate', (request) => associate(request, true), ADMIN),
  route('disassociateQos', 'GET /qos-specs/:id/disassociate', (request) => associate(request, false), ADMIN),
];
