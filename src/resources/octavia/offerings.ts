import { inDescription, inText, restResource } from '../../provider/rest/rest-resource.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import { descriptionProp, nameProp } from './balancer-parts.ts';
import { reference } from './references.ts';

const offering = {
  name: nameProp,
  description: descriptionProp,
  enabled: prop.boolean({ updatable: true, default: true, doc: 'Whether new load balancers may use it.' }),
};

const profile = {
  name: nameProp,
  provider_name: prop.string({ updatable: true, doc: 'Driver that these settings are for.' }),
};

const settingsProp = prop.string({
  required: true,
  updatable: true,
  constraints: [must.be('json_string')],
  doc: "The driver's settings, as JSON text.",
});

const offeringApi = { service: 'octavia', marker: inDescription, deletesAtOnce: true } as const;
/** A profile has no description, so its name carries the marker. */
const profileApi = { ...offeringApi, marker: inText('name') };

export const flavorProfile = restResource({
  type: 'OS::Octavia::FlavorProfile',
  doc: "A driver's settings, which flavors offer to users. For administrators.",
  properties: { ...profile, flavor_data: settingsProp },
  api: { ...profileApi, path: '/lbaas/flavorprofiles', key: 'flavorprofile', noun: 'flavor profile' },
});

export const flavor = restResource({
  type: 'OS::Octavia::Flavor',
  doc: 'A kind of load balancer that users can choose. For administrators.',
  properties: {
    ...offering,
    flavor_profile: reference('octavia.flavorprofile', { required: true, doc: 'Settings that it stands for.' }),
  },
  attributes: { flavor_profile_id: { type: 'string', doc: 'Its profile.' } },
  api: { ...offeringApi, path: '/lbaas/flavors', key: 'flavor', fields: { flavor_profile: 'flavor_profile_id' } },
  ordering: { holds: ({ name }) => (name ? [`octavia-flavor:${name}`] : []) },
});

export const availabilityZoneProfile = restResource({
  type: 'OS::Octavia::AvailabilityZoneProfile',
  doc: "A driver's settings for one availability zone. For administrators.",
  properties: { ...profile, availability_zone_data: settingsProp },
  api: {
    ...profileApi,
    path: '/lbaas/availabilityzoneprofiles',
    key: 'availability_zone_profile',
    listKey: 'availability_zone_profiles',
  },
});

export const availabilityZone = restResource({
  type: 'OS::Octavia::AvailabilityZone',
  doc: 'A place where users can have load balancers built. For administrators.',
  properties: {
    ...offering,
    availability_zone_profile: reference('octavia.availabilityzoneprofile', {
      required: true,
      doc: 'Settings that it stands for.',
    }),
  },
  attributes: { availability_zone_profile_id: { type: 'string', doc: 'Its profile.' } },
  api: {
    ...offeringApi,
    path: '/lbaas/availabilityzones',
    key: 'availability_zone',
    listKey: 'availability_zones',
    idField: 'name',
    fields: { availability_zone_profile: 'availability_zone_profile_id' },
  },
  assess: ({ changed }) => (changed.has('name') ? { replace: 'Octavia cannot rename an availability zone' } : {}),
  ordering: { holds: ({ name }) => (name ? [`octavia-availability-zone:${name}`] : []) },
});
