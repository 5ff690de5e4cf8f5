import type { RequestOptions } from '../../openstack/cloud.ts';
import { hasStatus, ignoreNotFound, isConflict } from '../../openstack/errors.ts';
import { listKeyOf } from '../../openstack/find.ts';
import type { JsonObject } from '../../runtime/json.ts';
import type { PropertySchemas } from '../../template/schema/schema.ts';
import { type Context, type ObjectContext, pending, ResourceFailure } from '../context.ts';
import { type FoundLabel, isTakenOver, type Label, labelOn } from '../labels.ts';
import type { Change } from '../resource-type.ts';
import type { RestDeclaration, Verb } from './declaration.ts';
import { type Body, FieldMap } from './fields.ts';

/** Some backends accept a delete and keep the object. */
const RESEND_DELETE_AFTER = 15_000;

const APPEARS_WITHIN = 180_000;

const conflictOnDelete = (error: unknown, verb: Verb): boolean => verb === 'delete' && isConflict(error);

/** Every field of such an object exists, if only as null, and Magnum refuses `add` for a field that exists. */
const jsonPatch = (body: Body = {}): JsonObject[] =>
  Object.entries(body).flatMap(([field, value]): JsonObject[] => {
    if (value === undefined) return [];
    return [value === null ? { op: 'remove', path: `/${field}` } : { op: 'replace', path: `/${field}`, value }];
  });

/** The handlers of a REST type: POST, wait, PUT and DELETE, as its declaration describes them. */
export class RestLifecycle<P, Live extends object> {
  /** What messages call the object. */
  readonly noun: string;
  readonly #api: RestDeclaration<P, Live>;
  readonly #fields: FieldMap<P, Live>;
  /** The reply to a create, by the step's context. `ready` uses it instead of reading the object again. */
  readonly #replies = new WeakMap<Context, Live>();

  constructor(schemas: PropertySchemas, api: RestDeclaration<P, Live>) {
    this.#api = api;
    this.#fields = new FieldMap(schemas, api.fields ?? {}, api.generatesName ?? true);
    this.noun = api.noun ?? api.key?.replaceAll('_', ' ') ?? 'object';
  }

  async recover(ctx: Context, properties: P): Promise<string[]> {
    const { marker, service, listKey, listSuffix = '' } = this.#api;
    if (marker.id) {
      const id = marker.id(ctx.marker);
      return (await this.#fetch(ctx, properties, id)) ? [id] : [];
    }
    const sent = await this.#markedBody(ctx, properties);
    const path = await this.#collection(ctx, properties);
    const microversion = await this.#microversion(ctx, properties);
    const list = (query?: RequestOptions['query']): Promise<Live[]> =>
      ctx.cloud.service(service).list(path + listSuffix, listKey ?? listKeyOf(path), { query, microversion });
    const listed = await ignoreNotFound(
      list(marker.query?.(ctx.marker, sent, ctx.label)).catch((error) =>
        hasStatus(error, 400) ? list() : Promise.reject(error),
      ),
    );
    return (listed ?? [])
      .filter((live) => !this.#is(live, 'gone') && marker.carries(live as JsonObject, ctx.marker, sent))
      .map((live) => this.#idOf(live));
  }

  async create(ctx: Context, properties: P): Promise<string> {
    const body = await this.#markedBody(ctx, properties);
    const path = await this.#collection(ctx, properties);
    const live = await this.mutate(ctx, properties, 'create', () => this.#send(ctx, properties, 'create', path, body));
    if (!live) throw new ResourceFailure(`the reply to creating the ${this.noun} does not describe it`);
    this.#replies.set(ctx, live);
    return this.#idOf(live);
  }

  async ready(ctx: ObjectContext, properties: P): Promise<Live> {
    const reply = this.#replies.get(ctx);
    this.#replies.delete(ctx);
    if (this.#api.appearsLate) await this.#appearance(ctx, properties);
    let live = await this.settled(ctx, properties, reply && this.#idOf(reply) === ctx.id ? reply : undefined);
    const { borrows } = this.#api.marker;
    const displaced = borrows && (await this.#createBody(ctx, properties))[borrows];
    if (borrows && displaced) live = await this.write(ctx, properties, { [borrows]: displaced });
    return (await this.#api.finish?.(live, { ctx, properties })) ?? live;
  }

  async update(ctx: ObjectContext, change: Change<P>): Promise<Live> {
    const properties = change.after;
    const mapped = await this.#fields.updateBody(ctx, properties, change.changed);
    const body = (await this.#api.body?.(mapped, { ctx, properties, change })) ?? mapped;
    const live = Object.values(body).some((value) => value !== undefined)
      ? await this.write(ctx, properties, body)
      : await this.settled(ctx, properties);
    return (await this.#api.finish?.(live, { ctx, properties, change })) ?? live;
  }

  async delete(ctx: ObjectContext, properties: P): Promise<void> {
    const path = await this.#member(ctx, properties, ctx.id);
    const sendDelete = (): Promise<boolean | undefined> =>
      this.mutate(ctx, properties, 'delete', () =>
        ignoreNotFound(this.#send(ctx, properties, 'delete', path).then(() => true)),
      );
    if (!(await sendDelete()) || this.#api.deletesAtOnce) return;
    let sentAt = ctx.clock.now();
    await ctx.until(`${this.noun} ${ctx.id} to be deleted`, async () => {
      const live = await this.#look(ctx, properties);
      if (!live) return true;
      // Until then, the status may still be that of an earlier attempt.
      if (!this.#is(live, 'deleting') && ctx.clock.now() - sentAt >= RESEND_DELETE_AFTER) {
        if (this.#is(live, 'deleteFailed')) throw new ResourceFailure(this.#describeFailure(live));
        await sendDelete();
        sentAt = ctx.clock.now();
      }
      return pending(this.#api.status ? `it is ${this.#statusOf(live)}` : 'it is still there');
    });
  }

  async read(ctx: ObjectContext, properties: P): Promise<Live | undefined> {
    const live = await this.#fetch(ctx, properties, ctx.id);
    return live && this.#hidden(live);
  }

  observe(live: Live, properties: P, ctx: ObjectContext): Promise<{ [K in keyof P]?: unknown }> {
    return this.#fields.observe(ctx, live, properties);
  }

  unhealthy(live: Live): string | undefined {
    return this.#is(live, 'failed') ? this.#describeFailure(live) : undefined;
  }

  async readLabel(ctx: ObjectContext, properties: P): Promise<FoundLabel | undefined> {
    return labelOn(((await this.#fetch(ctx, properties, ctx.id)) ?? {}) as JsonObject);
  }

  async relabel(ctx: ObjectContext, properties: P, label: Label | undefined): Promise<void> {
    const live = (await this.#fetch(ctx, properties, ctx.id)) as JsonObject | undefined;
    if (!live || isTakenOver(live, ctx.label, label)) return;
    const body = this.#api.marker.relabel?.(live, label) ?? {};
    // With nothing to write, the object may still be busy with an earlier write whose reply was lost.
    await (Object.keys(body).length > 0
      ? this.#write(ctx, properties, body)
      : this.settled(ctx, properties, live as Live));
  }

  /** Sends these wire fields to the object, and awaits the result. */
  write(ctx: ObjectContext, properties: P, body: Body): Promise<Live> {
    return this.#write(ctx, properties, { ...body, ...this.#api.marker.keep?.(body, ctx.marker, ctx.label) });
  }

  async #write(ctx: ObjectContext, properties: P, body: Body): Promise<Live> {
    const path = await this.#member(ctx, properties, ctx.id);
    const send = (): Promise<Live | undefined> => this.#send(ctx, properties, 'update', path, body);
    return this.settled(ctx, properties, await this.mutate(ctx, properties, 'update', send));
  }

  /** Waits until the object's status is a ready one. `known` is a reply that has just described the object. */
  async settled(ctx: ObjectContext, properties: P, known?: Live): Promise<Live> {
    const isReady = (live: Live): boolean => !this.#api.status || this.#is(live, 'ready');
    if (known && isReady(known)) return this.#hidden(known);
    return ctx.until(`${this.noun} ${ctx.id} to be ready`, async () => {
      const live = await this.#look(ctx, properties);
      if (!live) throw new ResourceFailure(`${this.noun} ${ctx.id} has disappeared`);
      const failure = this.unhealthy(live);
      if (failure) throw new ResourceFailure(failure);
      return isReady(live) ? this.#hidden(live) : pending(`it is ${this.#statusOf(live)}`);
    });
  }

  /** Makes a mutating call under the type's lock, and repeats it while the error is retryable. */
  async mutate<T>(ctx: Context, properties: P, verb: Verb, send: () => Promise<T>): Promise<T> {
    const { isRetryable = conflictOnDelete, around, lockKey } = this.#api;
    const key = await lockKey?.(properties, ctx);
    const attempt = (): Promise<T> => (around ? around(send, { ctx, properties, verb }) : send());
    // The lock is released between attempts, because whatever blocks this call may be waiting for the same lock.
    return ctx.retry(
      `the cloud to ${verb} the ${this.noun}`,
      (error) => isRetryable(error, verb),
      () => (key === undefined ? attempt() : ctx.withLock(key, attempt)),
    );
  }

  async #appearance(ctx: ObjectContext, properties: P): Promise<void> {
    const limit = ctx.clock.now() + APPEARS_WITHIN;
    const isOver = async (): Promise<boolean> => ctx.clock.now() > limit || Boolean(await this.#look(ctx, properties));
    await ctx.until(`${this.noun} ${ctx.id} to appear`, isOver);
  }

  async #createBody(ctx: Context, properties: P): Promise<Body> {
    const mapped = await this.#fields.createBody(ctx, properties);
    return (await this.#api.body?.(mapped, { ctx, properties })) ?? mapped;
  }

  async #markedBody(ctx: Context, properties: P): Promise<Body> {
    const body = await this.#createBody(ctx, properties);
    return { ...body, ...this.#api.marker.mark(body, ctx.marker, ctx.label) };
  }

  async #look(ctx: ObjectContext, properties: P): Promise<Live | undefined> {
    const { poll } = this.#api;
    const live = await (poll ? ctx.cloud.poll(poll, ctx.id) : this.#fetch(ctx, properties, ctx.id));
    return live && !this.#is(live, 'gone') ? live : undefined;
  }

  async #fetch(ctx: Context, properties: P, id: string): Promise<Live | undefined> {
    const live = await ignoreNotFound(this.#send(ctx, properties, 'read', await this.#member(ctx, properties, id)));
    return live && !this.#is(live, 'gone') ? live : undefined;
  }

  async #send(ctx: Context, properties: P, verb: Verb | 'read', path: string, body?: Body): Promise<Live | undefined> {
    const { service, key, bareRequests, query, updateMethod = 'PUT' } = this.#api;
    const methods = {
      create: 'POST',
      read: 'GET',
      update: updateMethod === 'PUT' ? 'PUT' : 'PATCH',
      delete: 'DELETE',
    } as const;
    const wrapped = key && body && !bareRequests ? { [key]: body } : body;
    const reply = await ctx.cloud.service(service).request<Record<string, unknown> | undefined>(methods[verb], path, {
      body: verb === 'update' && updateMethod === 'JSON-PATCH' ? jsonPatch(body) : wrapped,
      query: verb === 'read' ? undefined : query?.[verb],
      microversion: await this.#microversion(ctx, properties),
    });
    const object = key ? reply.body?.[key] : reply.body;
    return typeof object === 'object' && object !== null ? (object as Live) : undefined;
  }

  async #collection(ctx: Context, properties: P): Promise<string> {
    const { path } = this.#api;
    return typeof path === 'string' ? path : path(properties, ctx);
  }

  async #member(ctx: Context, properties: P, id: string): Promise<string> {
    return `${await this.#collection(ctx, properties)}/${encodeURIComponent(this.#api.idInPath?.(id) ?? id)}`;
  }

  async #microversion(ctx: Context, properties: P): Promise<string | undefined> {
    const { microversion } = this.#api;
    return typeof microversion === 'function' ? microversion(ctx, properties) : microversion;
  }

  #describeFailure(live: Live): string {
    const reason = this.#api.status?.reason?.(live);
    return `${this.noun} ${this.#idOf(live)} is ${this.#statusOf(live)}${reason ? `: ${reason}` : ''}`;
  }

  #hidden(live: Live): Live {
    return { ...live, ...this.#fields.withoutSecrets(), ...this.#api.marker.hide?.(live as JsonObject) };
  }

  #idOf(live: Live): string {
    return String((live as JsonObject)[this.#api.idField ?? 'id']);
  }

  #statusOf(live: Live): string {
    return String((live as JsonObject)[this.#api.status?.field ?? 'status']);
  }

  #is(live: Live, kind: 'ready' | 'failed' | 'deleting' | 'deleteFailed' | 'gone'): boolean {
    return this.#api.status?.[kind]?.includes(this.#statusOf(live)) ?? false;
  }
}
