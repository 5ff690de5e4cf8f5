import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { TokenDetails } from '../../openstack/auth.ts';
import type { Cloud } from '../../openstack/cloud.ts';
import type { JsonObject } from '../../runtime/json.ts';
import type { HttpMethod } from '../../runtime/transport.ts';
import type { Sandbox } from '../../sandbox/sandbox.ts';
import { readText } from '../http/body.ts';
import { originOf } from '../http/origin.ts';
import type { Settings } from '../settings.ts';

/**
 * Serves the sandbox on the server's own port, with the server in its catalog. Clients must sign in with the server's
 * secret instead of the sandbox's well-known password, so only holders of the secret get a token.
 */
export class ServedSandbox {
  readonly #sandbox: Sandbox;
  readonly #secret: string;
  readonly #settings: Settings;

  constructor(sandbox: Sandbox, secret: string, settings: Settings) {
    this.#sandbox = sandbox;
    this.#secret = secret;
    this.#settings = settings;
    sandbox.register({ type: 'orchestration', name: 'heat', url: '/v1/%(project_id)s' });
  }

  mount(app: FastifyInstance): void {
    const names = this.#sandbox.withState(({ services }) => services.map(({ name }) => name));
    for (const url of names.flatMap((name) => [`/${name}`, `/${name}/*`]))
      app.all(url, { schema: { hide: true }, logLevel: 'warn' }, (request, reply) => this.#relay(request, reply));
  }

  entry(url: string, region: string | undefined): JsonObject {
    const entry = this.#sandbox.credentials('demo', url);
    return { ...entry, region_name: region ?? entry.region_name, auth: { ...entry.auth, password: this.#secret } };
  }

  /** True if the sandbox issued this token for the same user and project as `cloud`. */
  async knows(token: string, cloud: Cloud): Promise<boolean> {
    const { authUrl, userId, projectId } = await cloud.identity();
    const headers = { 'x-auth-token': token, 'x-subject-token': token };
    const reply = await this.#sandbox.receive({ method: 'GET', url: `${authUrl}/auth/tokens?nocatalog`, headers });
    if (reply.status !== 200) return false;
    const { user, project } = (JSON.parse(reply.body) as { token: TokenDetails }).token;
    return user.id === userId && project?.id === projectId;
  }

  async #relay(request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
    const text = await readText(request.raw, this.#settings.max_request_bytes);
    const isKeystone = request.routeOptions.url?.startsWith('/keystone');
    const answer = await this.#sandbox
      .receive({
        method: request.method as HttpMethod,
        url: originOf(request, this.#settings) + request.url,
        headers: Object.fromEntries(Object.entries(request.headers).map(([name, value]) => [name, String(value)])),
        body: (isKeystone ? this.#swapPasswords(text) : text) || undefined,
      })
      .catch(() => undefined);
    // A scripted fault has lost the request or its reply.
    if (!answer) return reply.hijack().raw.destroy();
    return reply.code(answer.status).headers(answer.headers).send(Buffer.from(answer.body));
  }

  #swapPasswords(body: string): string {
    const { password } = this.#sandbox.credentials().auth;
    const swaps = new Map<unknown, string>([
      [this.#secret, password],
      [password, this.#secret],
    ]);
    try {
      return JSON.stringify(JSON.parse(body, (key, value) => (key.endsWith('password') && swaps.get(value)) || value));
    } catch {
      // A body that is not JSON is dropped, because it could carry the well-known password.
      return '';
    }
  }
}
