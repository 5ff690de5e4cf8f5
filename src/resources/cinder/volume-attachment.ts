import { novaApi, type VolumeAttachment } from '../../openstack/nova.ts';
import { objectKey } from '../../provider/ordering.ts';
import { type Assessment, type Draft, defineResource, type LeafDefinition } from '../../provider/resource-type.ts';
import { must, type Props, type PropsOf, prop } from '../../provider/schema-builders.ts';
import { type AttachmentRef, attachVolume, awaitAttached, detachVolume, requestAttach } from './attach-detach.ts';

type Lifecycle<S extends Props> = Omit<LeafDefinition<S, VolumeAttachment>, 'type' | 'doc' | 'properties'>;

const isSameAttachment = (a: AttachmentRef, b: AttachmentRef): boolean =>
  a.serverId === b.serverId && a.volumeId === b.volumeId && (a.device || '') === (b.device || '');

/** An attachment is known by its server and its volume, and has the volume's id, as it does in Nova. */
export function attachmentLifecycle<S extends Props>(
  draftRefOf: (properties: Draft<PropsOf<S>>) => Partial<AttachmentRef>,
): Lifecycle<S> {
  const refOf = draftRefOf as (properties: unknown) => AttachmentRef;
  const read: NonNullable<Lifecycle<S>['read']> = (ctx, properties) => {
    const { serverId, volumeId } = refOf(properties);
    return novaApi(ctx.cloud).attachment(serverId, volumeId);
  };
  return {
    service: 'cinder',
    naturalKey: true,
    read,

    async recover(ctx, properties) {
      const { serverId, volumeId } = refOf(properties);
      return (await novaApi(ctx.cloud).attachment(serverId, volumeId)) ? [volumeId] : [];
    },

    async create(ctx, properties) {
      const ref = refOf(properties);
      await requestAttach(ctx, ref);
      return ref.volumeId;
    },

    ready: (ctx, properties) => awaitAttached(ctx, refOf(properties)),

    async update(ctx, { before, attempted, after }) {
      const wanted = refOf(after);
      for (const stored of [before, ...attempted].map(refOf)) {
        if (!isSameAttachment(stored, wanted)) await detachVolume(ctx, stored);
      }
      await attachVolume(ctx, wanted);
    },

    delete(ctx, properties) {
      const ref = refOf(properties);
      return detachVolume(ctx, ref, { serverGoes: ctx.peer(ref.serverId)?.outgoing });
    },

    ordering: {
      holds(properties) {
        const { serverId, volumeId, device } = draftRefOf(properties);
        const slot = serverId && `device:${serverId}:${device || 'next'}`;
        return [volumeId && `volume:${volumeId}`, slot].filter((key) => key !== undefined);
      },
      needs(properties) {
        const { serverId, volumeId } = draftRefOf(properties);
        return [...objectKey(serverId), ...objectKey(volumeId)];
      },
      stepAside: 'recreate',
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
