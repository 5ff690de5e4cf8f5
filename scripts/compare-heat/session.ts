import { setTimeout as delay } from 'node:timers/promises';

export type Body = ReturnType<typeof JSON.parse>;

export interface Reply {
  readonly status: number;
  readonly body: Body;
}

export type Scenario = (session: Session) => Promise<void>;

const TIMEOUT_SECONDS = 120;

/** Takes out what differs between any two runs: ids, times, random suffixes and the server's address. */
function normalize(value: unknown): unknown {
  const text = JSON.stringify(value ?? null)
    .replace(/http:\/\/[^/]+\/v1\/\w+/g, '<api>')
    .replace(/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, '<id>')
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z?/g, '<time>')
    .replace(/-[a-z0-9]{12}\b/g, '-<x>');
  return JSON.parse(text);
}

/** Sends one scenario's requests about one stack to one engine, and records the replies as `notes`. */
export class Session {
  readonly notes = new Map<string, unknown>();
  readonly name: string;
  /** The stack's full address, once it exists. */
  path = '';
  readonly #root: string;
  readonly #token: string;
  #physicalIds = new Map<string, string>();
  readonly #eventsSeen = new Set<string>();
  #updatedTime: string | null = null;

  constructor(root: string, token: string, name: string) {
    this.#root = root;
    this.#token = token;
    this.name = name;
  }

  note(label: string, value: unknown): void {
    this.notes.set(label, normalize(value));
  }

  async send(method: string, path: string, body?: unknown): Promise<Reply> {
    const reply = await fetch(`${this.#root}/${path}`, {
      method,
      redirect: 'manual',
      headers: { 'x-auth-token': this.#token, 'content-type': 'application/json', accept: 'application/json' },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    const text = await reply.text();
    const isJson = text !== '' && reply.headers.get('content-type')?.includes('json');
    return { status: reply.status, body: isJson ? JSON.parse(text) : null };
  }

  /** Notes a request's status, and its error or the part of its body that `pick` gives. */
  async ask(
    label: string,
    method: string,
    path: string,
    body?: unknown,
    pick = (all: Body): unknown => all,
  ): Promise<Reply> {
    const reply = await this.send(method, path, body);
    const { type, message } = reply.body?.error ?? {};
    const { status } = reply;
    this.note(
      label,
      status >= 400 ? { status, type, message } : { status, body: status < 300 ? pick(reply.body) : null },
    );
    return reply;
  }

  /** Sends the create request, without waiting for the stack. Returns whether that was accepted. */
  async start(template: unknown, more: object = {}): Promise<boolean> {
    const { status, body } = await this.ask('create', 'POST', 'stacks', { stack_name: this.name, template, ...more });
    if (status === 201) this.path = `stacks/${this.name}/${body.stack.id}`;
    return status === 201;
  }

  async create(template: unknown, more: object = {}): Promise<void> {
    if (await this.start(template, more)) await this.observe('created');
  }

  async change(label: string, method: string, below: string, body?: unknown): Promise<void> {
    const { status } = await this.ask(label, method, this.path + below, body, () => null);
    // Heat answers some requests before its stack shows them.
    if (status < 300) await delay(1000).then(() => this.observe(`after ${label}`));
  }

  update = (label: string, template: unknown, more: object = {}): Promise<void> =>
    this.change(label, 'PUT', '', { template, ...more });

  act = (action: string, label = action): Promise<void> => this.change(label, 'POST', '/actions', { [action]: null });

  async until(path: string, holds: (body: Body) => boolean): Promise<Body> {
    for (let tries = 0; tries < TIMEOUT_SECONDS * 2; tries++) {
      const { body } = await this.send('GET', path);
      if (holds(body)) return body;
      await delay(500);
    }
    throw new Error(`${path} never met ${holds}`);
  }

  untilResource = (name: string, status: string): Promise<Body> =>
    this.until(`${this.path}/resources/${name}`, ({ resource }) => resource?.resource_status === status);

  /** Waits for the operation to end, and notes the stack, its resources at all levels, and its own new events. */
  async observe(label: string): Promise<void> {
    const { stack } = await this.until(this.path, (body) => !body.stack.stack_status.endsWith('IN_PROGRESS'));
    const outputs = Object.fromEntries(
      stack.outputs?.map((each: Body) => [each.output_key, each.output_error ? 'an error' : each.output_value]) ?? [],
    );
    const isNewer = stack.updated_time !== this.#updatedTime;
    this.#updatedTime = stack.updated_time;
    const { stack_status, stack_status_reason: message, parameters, tags, timeout_mins, disable_rollback } = stack;
    const settings = { parameters, tags, timeout_mins, disable_rollback, isNewer };
    this.note(label, {
      stack_status,
      message,
      outputs,
      ...settings,
      resources: await this.#resources(),
      events: await this.#events(),
    });
  }

  async #resources(): Promise<object> {
    const { resources } = (await this.send('GET', `${this.path}/resources?nested_depth=5`)).body;
    const before = this.#physicalIds;
    this.#physicalIds = new Map();
    const rows = resources.map(
      ({ resource_name, resource_type, resource_status, physical_resource_id, links }: Body) => {
        const key = normalize(`${links[1].href.split('/').at(-2)}/${resource_name}`) as string;
        this.#physicalIds.set(key, physical_resource_id);
        const identity = before.get(key) === physical_resource_id ? 'same' : 'new';
        return [
          key.replace(this.name, ''),
          `${resource_type} ${resource_status} ${physical_resource_id ? identity : 'no id'}`,
        ];
      },
    );
    return Object.fromEntries(rows);
  }

  /** New events, grouped by resource, since resources that do not depend on each other may come in any order. */
  async #events(): Promise<object> {
    const { events } = (await this.send('GET', `${this.path}/events?sort_dir=asc`)).body;
    const statuses: Record<string, string> = {};
    for (const { id, resource_name, resource_status } of events) {
      if (!this.#eventsSeen.has(id))
        statuses[resource_name] = `${statuses[resource_name] ?? ''} ${resource_status}`.trim();
      this.#eventsSeen.add(id);
    }
    return statuses;
  }

  async cleanUp(): Promise<void> {
    if (!this.path || (await this.send('DELETE', this.path)).status !== 204) return;
    await this.until(this.path, ({ stack }) => /^DELETE_(COMPLETE|FAILED)$/.test(stack.stack_status));
  }
}
