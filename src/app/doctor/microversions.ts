import { CINDER } from '../../openstack/cinder.ts';
import { displayName } from '../../openstack/errors.ts';
import { NOVA } from '../../openstack/nova.ts';
import { compareVersions } from '../../openstack/versions.ts';
import { type EndpointReport, type Finding, finding } from './report.ts';

const FEATURES: Readonly<Record<string, readonly (readonly [microversion: string, feature: string])[]>> = {
  nova: [
    [NOVA.keyTypes, 'x509 key pairs'],
    [NOVA.keysOfOtherUsers, "another user's key pair"],
    [NOVA.softPolicies, 'soft affinity policies'],
    [NOVA.volumesWhileShelved, 'detaching a volume from a shelved server'],
    [NOVA.tags, 'server tags'],
    [NOVA.allocateNetwork, 'allocate_network'],
    [NOVA.nicTags, 'interface tags'],
    [NOVA.userDataOnRebuild, 'new user data in a rebuild'],
    [NOVA.multiattach, 'multi-attach volumes'],
    [NOVA.groupRules, 'server group rules'],
    [NOVA.volumeTypeAtBoot, 'a volume type for a boot volume'],
    [NOVA.deleteOnTerminationOnAttach, 'delete_on_termination of an attachment'],
    [NOVA.deleteOnTerminationUpdate, 'changing delete_on_termination in place'],
    [NOVA.keyNames, 'key pair names with "@" or "."'],
    [NOVA.reimageBootVolume, 'rebuilding a server that boots from a volume'],
  ],
  cinder: [
    [CINDER.messages, 'the cause of a failed volume'],
    [CINDER.attachments, 'finding half-made attachments'],
    [CINDER.extendAttached, 'growing an attached volume without detaching it'],
  ],
};

/** A note for each feature that needs a later microversion than its endpoint offers. */
export function missingFeatures({ name, microversions }: EndpointReport): Finding[] {
  if (!microversions) return [];
  return (FEATURES[name] ?? [])
    .filter(([needed]) => compareVersions(needed, microversions.max) > 0)
    .map(([needed, feature]) =>
      finding(feature, 'note', `needs ${displayName(name)} ${needed}, and this cloud has ${microversions.max}`),
    );
}
