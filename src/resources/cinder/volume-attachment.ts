import { novaApi, type VolumeAttachment } from '../../openstack/nova.ts';
import { type Assessment, type Draft, defineResource, type LeafDefinition } from '../../provider/resource-type.ts';
import { must, type Props, type PropsOf, prop } from '../../provider/schema-builders.ts';
import { type AttachmentRef, attachVolume, awaitAttached, detachVolume, requestAttach } from './attaching.ts';

type Lifecycle<S extends Props> = Omit<LeafDefinition<S, VolumeAttachment>, 'type' | 'doc' | 'properties'>;

const samePairing = (a: AttachmentRef, b: AttachmentRef): boolean =>
  a.serverId === b.serverId && a.volumeId === b.volumeId && (a.device || '') === (b.device || '');

/** An attachment is known by its server and its volume, and has the volume's id, as it does in Nova. */
export function attachmentLifecycle<S extends Props>(
  draftPairing: (properties: Draft<PropsOf<S>>) => Partial<AttachmentRef>,
): Lifecycle<S> {
  const pairingOf = draftPairing as (properties: unknown) => AttachmentRef;
  const read: NonNullable<Lifecycle<S>['read']> = (ctx, properties) => {
    const { serverId, volumeId } = pairingOf(properties);
    return novaApi(ctx.cloud).attachment(serverId, volumeId);
  };
  return {
    service: 'cinder',
    naturalKey: true,
    read,

    async recover(ctx, properties) {
      const { serverId, volumeId } = pairingOf(properties);
      return (await novaApi(ctx.cloud).attachment(serverId, volumeId)) ? [volumeId] : [];
    },

    async create(ctx, properties) {
      const pairing = pairingOf(properties);
      await requestAttach(ctx, pairing);
      return pairing.volumeId;
    },

    ready: (ctx, properties) => awaitAttached(ctx, pairingOf(properties)),

    async update(ctx, { before, attempted, after }) {
      const wanted = pairingOf(after);
      for (const stored of [before, ...attempted].map(pairingOf)) {
        if (!samePairing(stored, wanted)) await detachVolume(ctx, stored);
      }
      await attachVolume(ctx, wanted);
    },

    delete(ctx, properties) {
      const pairing = pairingOf(properties);
      return detachVolume(ctx, pairing, { serverGoes: ctx.peer(pairing.serverId)?.outgoing });
    },

    holds(properties) {
      const { serverId, volumeId, device } = draftPairing(properties);
      const slot = serverId && `device:${serverId}:${device || 'next'}`;
      return [volumeId && `volume:${volumeId}`, slot].filter((key) => key !== undefined);
    },
  };
}

export const assessMove = (changed: ReadonlySet<string>): Assessment =>
  changed.size > 0 ? { downtime: 'the volume is detached and attached again' } : {};

const properties = {
  instance_uuid: prop.string({ required: true, updatable: true, doc: 'Id of the server that gets the disk.' }),
  volume_id: prop.string({
    required: true,
    updatable: true,
    constraints: [must.be('cinder.volume')],
    doc: 'Id of the volume to attach.',
  }),
  mountpoint: prop.string({ updatable: true, doc: 'Preferred device name; the hypervisor may pick another.' }),
};

export const volumeAttachment = defineResource({
  type: 'OS::Cinder::VolumeAttachment',
  doc: 'Attaches a volume to a server.',
  properties,
  ...attachmentLifecycle<typeof properties>(({ instance_uuid, volume_id, mountpoint }) => ({
    serverId: instance_uuid,
    volumeId: volume_id,
    device: mountpoint,
  })),
  assess: ({ changed }) =>
    changed.has('volume_id') ? { replace: "an attachment has its volume's id" } : assessMove(changed),
});
