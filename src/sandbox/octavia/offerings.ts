import type { Json } from '../../runtime/json.ts';
import {
  type Attributes,
  badRequest,
  type CloudState,
  type Collection,
  collection,
  conflict,
  MANDATORY,
  ok,
  type Route,
  refuseUnknown,
  route,
  type TableOf,
  withDefaults,
} from '../kit/index.ts';
import { balancers, flavorProfiles, flavors, type Offering, zoneProfiles, zones } from './tables.ts';

/** `ovn` balances only TCP and UDP, as the real one does. */
const PROVIDERS = ['amphora', 'octavia', 'ovn', 'lab'];

export function checkProvider(name: Json): string {
  if (PROVIDERS.includes(String(name))) return String(name);
  throw badRequest(`Provider '${name}' is not enabled.`);
}

type CollectionAddress = Pick<Collection<Offering>, 'noun' | 'path' | 'table'> & { readonly key: string };

function refuseInUse(noun: string, id: string, users: number): void {
  if (users > 0) throw conflict(`${noun} ${id} is in use and cannot be modified.`);
}

function profileRoutes(
  place: CollectionAddress,
  data: string,
  users: (cloud: CloudState, id: string) => number,
): Route[] {
  const attributes = { name: MANDATORY, provider_name: MANDATORY, [data]: MANDATORY } as const;
  const checked = (id: string, input: Partial<Offering>): Offering => {
    const profile = { ...withDefaults(input, attributes), id } as Offering;
    checkProvider(profile.provider_name as Json);
    return profile;
  };
  return collection<Offering>({
    ...place,
    admin: 'all',
    create({ cloud }, input) {
      refuseUnknown(place.key, input, Object.keys(attributes));
      return checked(cloud.random.uuid(), input);
    },
    update({ cloud }, before, input) {
      refuseUnknown(place.key, input, Object.keys(attributes));
      if (data in input || 'provider_name' in input) refuseInUse(place.noun, before.id, users(cloud, before.id));
      return checked(before.id, { ...before, ...input });
    },
    remove: ({ cloud }, { id }) => refuseInUse(place.noun, id, users(cloud, id)),
  });
}

interface OfferingKind {
  readonly profiles: TableOf<Offering>;
  readonly profileField: string;
  /** The field in which a load balancer names a flavor or zone of this kind. */
  readonly usedAs: 'flavor_id' | 'availability_zone';
}

function offeringRoutes(place: CollectionAddress, { profiles, profileField, usedAs }: OfferingKind): Route[] {
  const isKnownByName = usedAs === 'availability_zone';
  const attributes: Attributes = { name: MANDATORY, description: '', enabled: true, [profileField]: MANDATORY };
  const checked = (cloud: CloudState, id: string | undefined, input: Partial<Offering>): Offering => {
    const fields = withDefaults(input, attributes);
    if (!profiles(cloud).get(String(fields[profileField])))
      throw badRequest(`${fields[profileField]} is not a valid option for ${profileField}`);
    const namesakes = place.table(cloud).where('name', fields.name);
    if (namesakes.some((other) => other.id !== id)) throw conflict(`A ${place.key} of ${fields.name} already exists.`);
    return { ...fields, id: id ?? (isKnownByName ? fields.name : cloud.random.uuid()) } as Offering;
  };
  return collection<Offering>({
    ...place,
    admin: 'writes',
    visible: () => true,
    view: (_request, { id, ...shown }) => (isKnownByName ? shown : { id, ...shown }),
    create({ cloud }, input) {
      refuseUnknown(place.key, input, Object.keys(attributes));
      return checked(cloud, undefined, input);
    },
    update({ cloud }, before, input) {
      refuseUnknown(place.key, input, ['description', 'enabled', ...(isKnownByName ? [] : ['name'])]);
      return checked(cloud, before.id, { ...before, ...input });
    },
    remove: ({ cloud }, { id }) => refuseInUse(place.noun, id, balancers(cloud).count(usedAs, id)),
  });
}

export const offeringsRoutes: Route[] = [
  route('listProviders', 'GET /lbaas/providers', () => ok({ providers: PROVIDERS.map((name) => ({ name })) })),
  ...profileRoutes(
    { noun: 'FlavorProfile', path: '/lbaas/flavorprofiles', key: 'flavorprofile', table: flavorProfiles },
    'flavor_data',
    (cloud, id) => flavors(cloud).count('flavor_profile_id', id),
  ),
  ...offeringRoutes(
    { noun: 'Flavor', path: '/lbaas/flavors', key: 'flavor', table: flavors },
    { profiles: flavorProfiles, profileField: 'flavor_profile_id', usedAs: 'flavor_id' },
  ),
  ...profileRoutes(
    {
      noun: 'AvailabilityZoneProfile',
      path: '/lbaas/availabilityzoneprofiles',
      key: 'availability_zone_profile',
      table: zoneProfiles,
    },
    'availability_zone_data',
    (cloud, id) => zones(cloud).count('availability_zone_profile_id', id),
  ),
  ...offeringRoutes(
    { noun: 'AvailabilityZone', path: '/lbaas/availabilityzones', key: 'availability_zone', table: zones },
    { profiles: zoneProfiles, profileField: 'availability_zone_profile_id', usedAs: 'availability_zone' },
  ),
];
