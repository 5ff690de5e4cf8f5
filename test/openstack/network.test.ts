import dns from 'node:dns';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { type AddressInfo, createServer, connect as dial, type Server, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { Worker } from 'node:worker_threads';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { cloudConfigFromEntry } from '../../src/openstack/config.ts';
import { connect } from '../../src/openstack/connect.ts';
import { nodeTransport } from '../../src/openstack/http/node-transport.ts';
import { proxyFor } from '../../src/openstack/http/proxy.ts';
import { seededRandom } from '../../src/runtime/random.ts';
import type { HttpMethod } from '../../src/runtime/transport.ts';
import { newSandbox } from '../sandbox/raw-client.ts';
import { selfSigned } from '../support/certificate.ts';

const own = selfSigned();

async function listening(server: Server): Promise<string> {
  const sockets: Socket[] = [];
  server.on('connection', (socket) => sockets.push(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

function saved(content: string): string {
  const folder = mkdtempSync(join(tmpdir(), 'brazier-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'file.pem'), content);
  return join(folder, 'file.pem');
}

/** A sandbox on a real socket, and a way to sign in to it and list its images. */
async function served(tls?: https.ServerOptions) {
  const { sandbox, clock } = newSandbox();
  const scheme = tls ? 'https' : 'http';
  const handle: http.RequestListener = async (request, response) => {
    const { status, headers, body } = await sandbox.receive({
      method: request.method as HttpMethod,
      url: `${scheme}://${request.headers.host}${request.url}`,
      headers: request.headers as Record<string, string>,
      body: await text(request),
    });
    response.writeHead(status, headers).end(body);
  };
  const host = await listening(tls ? https.createServer(tls, handle) : http.createServer(handle));
  const images = (settings = {}, env = {}) => {
    const config = cloudConfigFromEntry({ ...sandbox.credentials('demo', `${scheme}://${host}`), ...settings });
    return connect(config, { clock, random: seededRandom(1), env })
      .service('glance')
      .list('/images', 'images');
  };
  return { host, images };
}

/** Forwards and tunnels to `target` only. */
async function proxyTo(target: string) {
  const seen: string[] = [];
  const port = Number(target.split(':')[1]);
  const note = ({ method, url, headers }: http.IncomingMessage) =>
    seen.push(`${method} ${url} ${headers['proxy-authorization'] ?? ''}`.trim());
  const server = http.createServer((request, response) => {
    note(request);
    const { method, headers, url = '' } = request;
    const onward = http.request({ host: '127.0.0.1', port, path: url.split(target)[1], method, headers }, (answer) =>
      answer.pipe(response.writeHead(Number(answer.statusCode), answer.headers)),
    );
    request.pipe(onward);
  });
  server.on('connect', (request, socket) => {
    note(request);
    const onward = dial(port, '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
    socket
      .pipe(onward)
      .on('error', () => socket.destroy())
      .pipe(socket)
      .on('error', () => onward.destroy());
  });
  return { proxy: await listening(server), seen };
}

describe('TLS', () => {
  test('a private authority is trusted only when it is named, or checks are off', async () => {
    const { images } = await served(own);

    await expect(images()).rejects.toThrow(/no trusted TLS connection to https:.*OS_CACERT/);
    await expect(images({ cacert: saved(selfSigned().cert) })).rejects.toThrow(/no trusted TLS connection/);
    expect(await images({ cacert: saved(own.cert) })).toHaveLength(2);
    expect(await images({ verify: dirname(saved(own.cert)) })).toHaveLength(2);
    expect(await images({ verify: false })).toHaveLength(2);
  });

  test('a client certificate is presented', async () => {
    const client = selfSigned();
    const { images } = await served({ ...own, ca: client.cert, requestCert: true });
    const cacert = saved(own.cert);

    await expect(images({ cacert })).rejects.toThrow();
    expect(await images({ cacert, cert: saved(client.cert), key: saved(client.key) })).toHaveLength(2);
  });
});

/** Answers only once it is told to. Until then its backlog fills, and a further connection takes a second to be made. */
const BUSY_SERVER = `
  const { parentPort, workerData } = require('node:worker_threads');
  const server = require('node:http').createServer((_, response) => response.end('ok'));
  server.listen({ host: '127.0.0.1', port: 0, backlog: 1 }, () => {
    parentPort.postMessage(server.address().port);
    Atomics.wait(workerData, 0, 0);
  });`;

test('a slow IPv4 address is not given up for an IPv6 address that cannot be reached', async () => {
  const gate = new Int32Array(new SharedArrayBuffer(4));
  const worker = new Worker(BUSY_SERVER, { eval: true, workerData: gate });
  const [port] = await once(worker, 'message');
  const backlog = [dial(port, '127.0.0.1'), dial(port, '127.0.0.1')];
  await Promise.all(backlog.map((socket) => once(socket, 'connect')));
  const addresses = [
    { address: '127.0.0.1', family: 4 },
    { address: '::1', family: 6 },
  ];
  const lookup = vi.spyOn(dns, 'lookup').mockImplementation(((_host: string, _options: object, found: Found) => {
    process.nextTick(found, null, addresses);
    setTimeout(() => Atomics.notify(gate, 0), 50);
  }) as never);
  onTestFinished(async () => {
    lookup.mockRestore();
    for (const socket of backlog) socket.destroy();
    await worker.terminate();
  });

  const reply = await nodeTransport({}, {})({ method: 'POST', url: `http://localhost:${port}/`, headers: {} });
  expect(reply.body).toBe('ok');
});

type Found = (error: null, addresses: object[]) => void;

/** A SOCKS 5 proxy that wants a password, and connects to `target` whatever it is asked for. */
async function socksProxyTo(target: string) {
  const logins: string[] = [];
  const server = createServer(async (socket) => {
    socket.on('error', () => socket.destroy());
    await once(socket, 'data');
    socket.write(Buffer.from([5, 2]));
    logins.push(String((await once(socket, 'data'))[0]).replace(/\W+/g, ' '));
    socket.write(Buffer.from([1, 0]));
    await once(socket, 'data');
    const onward = dial(Number(target.split(':')[1]), '127.0.0.1').on('error', () => socket.destroy());
    socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    socket.pipe(onward).pipe(socket);
  });
  return { proxy: await listening(server), logins };
}

describe('a proxy', () => {
  test.each([undefined, own])('may be a SOCKS one (%#)', async (tls) => {
    const { host, images } = await served(tls);
    const { proxy, logins } = await socksProxyTo(host);

    expect(await images({ cacert: saved(own.cert) }, { ALL_PROXY: `socks5h://me:pw@${proxy}` })).toHaveLength(2);
    expect(logins).toEqual([' me pw', ' me pw']);
  });

  test('is given plain requests whole, unless no_proxy covers the host', async () => {
    const { host, images } = await served();
    const { proxy, seen } = await proxyTo(host);

    expect(await images({}, { http_proxy: proxy, NO_PROXY: '127.0.0.1' })).toHaveLength(2);
    expect(seen).toEqual([]);
    expect(await images({}, { http_proxy: proxy })).toHaveLength(2);
    expect(seen).toEqual([`POST http://${host}/keystone/v3/auth/tokens`, `GET http://${host}/glance/v2/images`]);
  });

  test('tunnels TLS, with its own password and the private authority', async () => {
    const { host, images } = await served(own);
    const { proxy, seen } = await proxyTo(host);

    expect(await images({ cacert: saved(own.cert) }, { HTTPS_PROXY: `http://me:pw@${proxy}` })).toHaveLength(2);
    expect(seen[0]).toBe(`CONNECT ${host} Basic ${btoa('me:pw')}`);
  });

  test.each([
    ['*', 'https://a.invalid', false],
    ['x.invalid, .corp.invalid', 'https://api.corp.invalid', false],
    ['corp.invalid', 'https://notcorp.invalid', true],
    ['a.invalid:5000', 'https://a.invalid:5000', false],
    ['a.invalid:5000', 'https://a.invalid', true],
    ['192.0.2.0/25', 'https://192.0.2.9', false],
    ['192.0.2.0/25', 'https://192.0.2.200', true],
    ['::1', 'https://[::1]:5000', false],
  ])('with no_proxy=%s, %s is proxied: %s', (no_proxy, url, isProxied) => {
    expect(proxyFor(new URL(url), { all_proxy: 'proxy.invalid:3128', no_proxy }) !== undefined).toBe(isProxied);
  });
});
