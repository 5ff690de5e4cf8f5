// The baseline: the fewest calls that a workload needs, with no state, no checks and no recovery.
// It signs in once, is given the ids of the image, flavor and networks, and polls all objects with one call, four times a second.
import { setTimeout as sleep } from 'node:timers/promises';

const { authUrl, auth, ids } = JSON.parse(process.env.BASELINE);
const json = { 'content-type': 'application/json' };
const signIn = await fetch(`${authUrl}/auth/tokens`, { method: 'POST', headers: json, body: JSON.stringify({ auth }) });
const headers = { ...json, 'x-auth-token': signIn.headers.get('x-subject-token') };
const { catalog } = (await signIn.json()).token;

const service = (types, prefix = '') => {
  const { url } = catalog.find(({ type }) => types.includes(type)).endpoints.find((one) => one.interface === 'public');
  return async (method, path, body) => {
    const reply = await fetch(url.replace(/\/$/, '') + prefix + path, { method, headers, body: JSON.stringify(body) });
    const text = await reply.text();
    if (reply.status === 404 && method === 'GET') return undefined;
    if (!reply.ok) throw new Error(`${method} ${path}: ${text}`);
    return text && JSON.parse(text);
  };
};
const nova = service(['compute']);
const cinder = service(['volumev3', 'block-storage']);
const neutron = service(['network'], '/v2.0');

async function until(probe, pause = 250) {
  do await sleep(pause);
  while (!(await probe()));
}

const make = async (api, kind, fields) => (await api('POST', `/${kind}s`, { [kind]: fields }))[kind].id;
const boot = (network) =>
  make(nova, 'server', { name: 'baseline', flavorRef: ids.flavor, imageRef: ids.image, networks: [network] });
const reaches = (api, kind, id, status) =>
  until(async () => (await api('GET', `/${kind}s/${id}`))?.[kind].status === status);

async function remove(api, kind, id) {
  await api('DELETE', `/${kind}s/${id}`);
  await reaches(api, kind, id, undefined);
}

async function twenty(api, kind, create, ready, pause) {
  const made = await Promise.all(Array.from({ length: 20 }, create));
  const listed = async (query) =>
    (await api('GET', `/${kind}s${query}`))[`${kind}s`].filter(({ id }) => made.includes(id)).length;
  await until(async () => (await listed(`?status=${ready}`)) === made.length, pause);
  await Promise.all(made.map((id) => api('DELETE', `/${kind}s/${id}`)));
  await until(async () => (await listed('')) === 0, pause);
}

async function example() {
  const volume = make(cinder, 'volume', { size: 1 }).then(async (id) => {
    await reaches(cinder, 'volume', id, 'available');
    return id;
  });
  const router = make(neutron, 'router', { external_gateway_info: { network_id: ids.public } });
  const network_id = await make(neutron, 'network', {});
  const subnet_id = await make(neutron, 'subnet', { network_id, cidr: '10.20.0.0/24', ip_version: 4 });
  const routed = router.then((id) => neutron('PUT', `/routers/${id}/add_router_interface`, { subnet_id }));
  const port_id = await make(neutron, 'port', { network_id, fixed_ips: [{ subnet_id }] });
  const address = routed.then(() => make(neutron, 'floatingip', { floating_network_id: ids.public, port_id }));
  const server = await boot({ port: port_id });
  await reaches(nova, 'server', server, 'ACTIVE');
  const volumeId = await volume;
  await nova('POST', `/servers/${server}/os-volume_attachments`, { volumeAttachment: { volumeId } });
  await Promise.all([reaches(cinder, 'volume', volumeId, 'in-use'), address]);

  const addressGone = neutron('DELETE', `/floatingips/${await address}`);
  const unrouted = addressGone.then(async () =>
    neutron('PUT', `/routers/${await router}/remove_router_interface`, { subnet_id }),
  );
  const routerGone = unrouted.then(async () => neutron('DELETE', `/routers/${await router}`));
  await nova('DELETE', `/servers/${server}/os-volume_attachments/${volumeId}`);
  await reaches(cinder, 'volume', volumeId, 'available');
  const volumeGone = remove(cinder, 'volume', volumeId);
  await Promise.all([remove(nova, 'server', server), addressGone]);
  await Promise.all([neutron('DELETE', `/ports/${port_id}`), unrouted]);
  await neutron('DELETE', `/subnets/${subnet_id}`);
  await Promise.all([neutron('DELETE', `/networks/${network_id}`), routerGone, volumeGone]);
}

await {
  example,
  volumes: () => twenty(cinder, 'volume', () => make(cinder, 'volume', { size: 1 }), 'available'),
  servers: () => twenty(nova, 'server', () => boot({ uuid: ids.private }), 'ACTIVE', 1_000),
}[process.argv[2]]();
