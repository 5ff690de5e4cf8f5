import type { Body, Scenario, Session } from './session.ts';
import { hot, outputs } from './templates.ts';

const heat = (type: string, properties: object = {}, more: object = {}): object => ({
  type: `OS::Heat::${type}`,
  properties,
  ...more,
});
const ref = (name: string): object => ({ get_resource: name });

const SECRETS = /password|secret|access_key_id|username|(user|project|domain)_id$/;

/** Each engine has keys, addresses and descriptions of its own: only their places and shapes are compared. */
function shapeOf(value: Body, key = ''): unknown {
  if (Array.isArray(value)) return value.map((item) => shapeOf(item));
  if (typeof value === 'object' && value !== null) {
    const ours = String(value.name).startsWith('deploy_');
    const members = Object.entries(value).filter(([name]) => !(ours && name === 'description'));
    return Object.fromEntries(
      members.map(([name, item]) => [name, shapeOf(item, name === 'value' ? value.name : name)]),
    );
  }
  if (typeof value !== 'string') return value;
  if (SECRETS.test(key) || key === 'token') return '<secret>';
  if (key === 'signal') return shapeOf(JSON.parse(value));
  return value
    .replace(/X-Auth-Token: [^']+/, 'X-Auth-Token: <secret>')
    .replace(/http:\/\/[^/]+/, '<host>')
    .replace(/(v1\/|%3A%3A|AUTH_)[0-9a-f]{32}/, '$1<project>')
    .replace(/\?.*/, (query) => ` with ${[...new URLSearchParams(query).keys()].sort()}`);
}

const attributesOf = async (s: Session, name: string): Promise<Body> =>
  (await s.untilResource(name, 'CREATE_COMPLETE')).resource.attributes;

async function call(s: Session, label: string, method: string, url: string, body: object, headers = {}): Promise<void> {
  const reply = await fetch(url, {
    method,
    body: JSON.stringify(body),
    headers: { 'content-type': 'application/json', ...headers },
  });
  s.note(label, { status: reply.status, text: reply.ok ? await reply.text() : '' });
}

const metadataOf = async (s: Session, name: string, holds = (_metadata: Body): boolean => true): Promise<Body> =>
  (await s.until(`${s.path}/resources/${name}/metadata`, ({ metadata }) => metadata && holds(metadata))).metadata;

async function shown(s: Session, name: string, ...asked: string[]): Promise<Body> {
  await attributesOf(s, name);
  const query = asked.map((one) => `with_attr=${one}`).join('&');
  return (await s.send('GET', `${s.path}/resources/${name}?${query}`)).body.resource.attributes;
}

/** Scenarios for the URLs and metadata that guests get, and for the signals that they send. */
export const GUESTS: Record<string, Scenario> = {
  async handles(s) {
    const transports = ['TOKEN_SIGNAL', 'CFN_SIGNAL', 'HEAT_SIGNAL', 'NO_SIGNAL'];
    const resources = {
      ...Object.fromEntries(transports.map((name) => [name, heat('WaitConditionHandle', { signal_transport: name })])),
      wait: heat('WaitCondition', { handle: ref('TOKEN_SIGNAL'), timeout: 100, count: 3 }),
      signed: heat('WaitCondition', { handle: ref('CFN_SIGNAL'), timeout: 100 }),
    };
    await s.start(
      hot(resources, outputs({ data: { get_attr: ['wait', 'data'] }, signed: { get_attr: ['signed', 'data'] } })),
    );
    const given: Record<string, Body> = {};
    for (const name of transports) given[name] = await shown(s, name, 'token', 'curl_cli', 'signal');
    s.note('attributes', shapeOf(given));
    const { endpoint, token } = given.TOKEN_SIGNAL;
    for (const [index, body] of [{}, { id: 'b', data: [1] }, { reason: 'last' }].entries()) {
      await call(s, `signal ${index}`, 'POST', endpoint, body, { 'x-auth-token': token });
      await metadataOf(s, 'TOKEN_SIGNAL', (metadata) => Object.keys(metadata).length > index);
    }
    const url = JSON.parse(given.CFN_SIGNAL.signal).alarm_url;
    await call(s, 'bad signature', 'PUT', url.replace('Signature=', 'Signature=0'), {});
    await call(s, 'signed signal', 'PUT', url, { data: 'x' });
    await s.observe('signalled');
    s.note('metadata', await metadataOf(s, 'TOKEN_SIGNAL'));
    await call(s, 'malformed signal', 'PUT', url, { status: 'FINE' });
  },

  async deployments(s) {
    const declared = {
      inputs: [
        { name: 'port', type: 'Number', default: 80 },
        { name: 'disk', replace_on_change: true },
      ],
      outputs: [{ name: 'result' }],
    };
    const to = (type: string, config: string, name: string, more: object): object =>
      heat(type, { server: ref('server'), config: ref(config), name, ...more });
    const resources = {
      server: heat('DeployedServer', {}, { metadata: { role: 'web' } }),
      polling: heat('DeployedServer', { software_config_transport: 'POLL_SERVER_HEAT' }),
      script: heat('SoftwareConfig', { group: 'script', config: 'true', ...declared }),
      data: heat('StructuredConfig', { config: { a: [{ get_input: 'word' }, { get_input: 'absent' }] } }),
      component: heat('SoftwareComponent', { configs: [{ tool: 'script', config: 'true' }] }),
      first: to('SoftwareDeployment', 'script', '1', { input_values: { extra: [1] } }),
      second: to('StructuredDeployment', 'data', '2', { input_values: { word: 'w' }, signal_transport: 'HEAT_SIGNAL' }),
      third: to('SoftwareDeployment', 'component', '3', { signal_transport: 'NO_SIGNAL' }),
    };
    const read = ['result', 'deploy_stdout', 'deploy_stderr', 'deploy_status_code'].map((name) => [
      name,
      { get_attr: ['first', name] },
    ]);
    await s.start(
      hot(resources, outputs({ ...Object.fromEntries(read), component: { get_attr: ['component', 'config'] } })),
    );
    const metadata = await metadataOf(s, 'server', ({ deployments }) => deployments?.length === 3);
    s.note('metadata', shapeOf(metadata));
    s.note('polling', shapeOf(await shown(s, 'polling', 'os_collect_config')));
    const inputs = Object.fromEntries(metadata.deployments[0].inputs.map(({ name, value }: Body) => [name, value]));
    await call(s, 'outputs', 'POST', inputs.deploy_signal_id, {
      result: 'r',
      deploy_stdout: 'out',
      deploy_status_code: 0,
    });
    await s.ask('outputs by the API', 'POST', `${s.path}/resources/second/signal`, {});
    await s.observe('deployed');
    const byAction = ({ software_deployments: all }: Body): unknown =>
      Object.fromEntries(all.map((each: Body) => [Object.keys(each.input_values ?? {}).join(), each]));
    await s.ask('records', 'GET', `software_deployments?server_id=${inputs.deploy_server_id}`, undefined, byAction);
  },
};
