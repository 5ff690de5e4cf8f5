import { ignoreNotFound, isConflict } from '../../openstack/errors.ts';
import { headContainer, objectNames, type SwiftHeaders, swiftPath } from '../../openstack/swift.ts';
import { type Context, type ObjectContext, pending, ResourceFailure } from '../../provider/context.ts';
import { MARKER_KEY } from '../../provider/labels.ts';
import type { Attribute, LeafType, Problem } from '../../provider/resource-type.ts';

const OWNER = `x-container-meta-${MARKER_KEY}`;
const HIDDEN_HEADERS = [OWNER, 'date', 'x-trans-id', 'x-openstack-request-id', 'connection', 'keep-alive'];
const ADOPTED_MARKER = 'adopted-mark';
const DELETES_AT_ONCE = 100;

/** How a type's properties describe a container. */
export interface ContainerSpec<P> {
  name(properties: P): string | undefined;
  headers(properties: P, ctx: Context): SwiftHeaders | Promise<SwiftHeaders>;
  purges(properties: P): boolean;
  /** How the user can get a container that is not empty deleted. */
  readonly remedy: string;
}

type Handlers<P> = Required<
  Pick<LeafType<P, SwiftHeaders>, 'recover' | 'create' | 'delete' | 'read' | 'ordering' | 'adopt'>
>;

/** The marker of a container whose resource is being replaced by another of the same name, which takes over its objects. */
const releasedMarker = (ctx: Context): string => `released-${ctx.stack.rootId}`;

export function containerLifecycle<P>(spec: ContainerSpec<P>): Handlers<P> {
  const nameOf = (ctx: Context, properties: P): string => spec.name(properties) || ctx.physicalName;

  async function claim(ctx: Context, name: string, properties: P): Promise<void> {
    const headers = { ...(await spec.headers(properties, ctx)), [OWNER]: ctx.marker };
    await ctx.cloud.service('swift').request('PUT', swiftPath(name), { headers });
  }

  return {
    async recover(ctx, properties) {
      const name = nameOf(ctx, properties);
      return (await headContainer(ctx.cloud, name))?.[OWNER] === ctx.marker ? [name] : [];
    },

    async create(ctx, properties) {
      const name = nameOf(ctx, properties);
      // Swift's PUT would silently take over an existing container.
      const existing = spec.name(properties) && (await headContainer(ctx.cloud, name));
      if (existing && existing[OWNER] !== ctx.marker && existing[OWNER] !== releasedMarker(ctx)) {
        throw new ResourceFailure(`a container named "${name}" exists already, and this resource did not create it`);
      }
      await claim(ctx, name, properties);
      return name;
    },

    ordering: {
      holds(properties) {
        const name = spec.name(properties as P);
        return name ? [`swift-container:${name}`] : [];
      },
      stepAside: {
        downtime: 'the container keeps its objects, but has no access lists or metadata for a moment',
        async release(ctx, properties) {
          if (!(await isOurs(ctx))) return;
          const cleared = Object.keys(await spec.headers(properties, ctx)).map((name) => [name, '']);
          const headers = { ...Object.fromEntries(cleared), [OWNER]: releasedMarker(ctx) };
          await ctx.cloud.service('swift').request('POST', swiftPath(ctx.id), { headers });
        },

        restore: (ctx, properties) => claim(ctx, ctx.id, properties),
      },
    },

    async adopt(ctx) {
      await ctx.memo.set(ADOPTED_MARKER, (await headContainer(ctx.cloud, ctx.id))?.[OWNER] ?? '');
    },

    async delete(ctx, properties) {
      if (!(await isOurs(ctx))) return;
      await ctx.until(`container ${ctx.id} to be deleted`, async () => {
        const names = await objectNames(ctx.cloud, ctx.id);
        if (names.length > 0 && !spec.purges(properties)) {
          throw new ResourceFailure(`container ${ctx.id} still holds ${names.length} object(s); ${spec.remedy}`);
        }
        await deleteObjects(ctx, names);
        try {
          await ignoreNotFound(ctx.cloud.service('swift').delete(swiftPath(ctx.id)));
          return true;
        } catch (error) {
          if (isConflict(error)) return pending('Swift still counts objects in it');
          throw error;
        }
      });
    },

    async read(ctx) {
      const headers = await headContainer(ctx.cloud, ctx.id);
      return headers && Object.fromEntries(Object.entries(headers).filter(([name]) => !HIDDEN_HEADERS.includes(name)));
    },
  };
}

/** True if the container exists and still carries this resource's marker. */
async function isOurs(ctx: ObjectContext): Promise<boolean> {
  const headers = await headContainer(ctx.cloud, ctx.id);
  const marks = [ctx.marker, releasedMarker(ctx), ctx.memo.get<string>(ADOPTED_MARKER)];
  return headers !== undefined && marks.includes(headers[OWNER] ?? '');
}

async function deleteObjects(ctx: ObjectContext, names: readonly string[]): Promise<void> {
  const swift = ctx.cloud.service('swift');
  for (let start = 0; start < names.length; start += DELETES_AT_ONCE) {
    const paths = names.slice(start, start + DELETES_AT_ONCE).map((name) => swiftPath(ctx.id, name));
    await Promise.all(paths.map((path) => ignoreNotFound(swift.delete(path))));
  }
}

export const addressAttributes: Record<'DomainName' | 'WebsiteURL', Attribute<object, SwiftHeaders>> = {
  DomainName: {
    type: 'string',
    doc: "Swift's host name.",
    get: async ({ ctx }) => new URL(await ctx.cloud.service('swift').url()).hostname,
  },
  WebsiteURL: {
    type: 'string',
    doc: 'Its URL.',
    get: async ({ ctx }) => (await ctx.cloud.service('swift').url()) + swiftPath(ctx.id),
  },
};

/** Metadata travels as HTTP headers. */
export function headerProblems(path: Problem['path'], key: string | undefined, value: unknown): Problem[] {
  if (key !== undefined && !/^[\w!#$%&'*+.^`|~-]+$/.test(key)) {
    return [{ path, message: `"${key}" cannot be part of an HTTP header's name; use letters, digits, - and _` }];
  }
  return typeof value === 'string' && /\p{Cc}/u.test(value)
    ? [{ path, message: 'this value goes in an HTTP header, so it must be one line of text' }]
    : [];
}

/** Swift turns underscores in metadata keys into hyphens, and ignores case. */
export const headerName = (prefix: string, key: string): string =>
  `${prefix}-${key}`.toLowerCase().replaceAll('_', '-');
