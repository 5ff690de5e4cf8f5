import { SIGNAL_ORIGIN, signalOriginCodec } from '../../engine/index.ts';
import { ResourceFailure } from '../../provider/context.ts';
import { type Guests, NOT_LISTENING, type ResourceIdentity, type StackDomain } from '../../provider/host.ts';
import { once } from '../../runtime/promises.ts';
import type { Store } from '../../store/contracts/store.ts';
import { accessKeyOf, type Keys, keysFor } from './keys.ts';

/** How guests reach this process. */
export interface GuestSettings {
  /** Without a slash at its end; `undefined` while nothing listens. */
  url(): string | undefined;
  readonly stackDomain?: StackDomain;
}

export function guestsOf(store: Store, root: { id: string; projectId: string }, settings?: GuestSettings): Guests {
  const keys = async ({ stack, marker }: ResourceIdentity): Promise<Keys> =>
    keysFor(await store.signingKey(), accessKeyOf(stack.id, marker));

  /** The base URL is stored with the stack, so that a command that does not listen still shows the URLs that guests have. */
  async function findOrigin(): Promise<string | undefined> {
    const [url, kept] = [settings?.url(), await store.getDocument(SIGNAL_ORIGIN, root.id)];
    if (!url) return kept && signalOriginCodec.decode(kept.body, root.id).url;
    // A body that cannot be read is replaced, like one with another URL.
    if (url !== kept?.body.url && (await store.getStack(root.id))) {
      await store.putDocument({
        kind: SIGNAL_ORIGIN,
        id: root.id,
        rootId: root.id,
        projectId: root.projectId,
        createdAt: 0,
        body: { url } satisfies ReturnType<typeof signalOriginCodec.decode>,
      });
    }
    return url;
  }
  const origin = once(findOrigin);

  return {
    listening: settings?.url() !== undefined,
    stackDomain: settings?.stackDomain,
    origin,
    keys,
    async signalUrl(ctx, kind) {
      const base = await origin();
      if (!base) throw new ResourceFailure(`${ctx.name} has no URL: ${NOT_LISTENING}`);
      const { projectId, name, id } = ctx.stack;
      const path = ['stacks', name, id, 'resources', ctx.name].map(encodeURIComponent).join('/').replaceAll("'", '%27');
      if (kind === 'heat') return `${base}/v1/${projectId}/${path}/signal`;
      const { access, signature } = await keys(ctx);
      const query = `SignatureMethod=HmacSHA256&SignatureVersion=2&AWSAccessKeyId=${access}&Signature=${signature}`;
      const arn = encodeURIComponent(`arn:openstack:heat::${projectId}:`) + path;
      return `${base}/v1/${kind === 'cfn' ? 'signal' : kind}/${arn}?${query}`;
    },
  };
}
