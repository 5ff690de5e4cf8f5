import { isInNetwork } from '../../runtime/ip.ts';
import type { Environment } from '../cloud-files.ts';
import { CredentialError } from '../errors.ts';

/** The proxy that `http_proxy`, `https_proxy`, `all_proxy` and `no_proxy` choose for a URL. */
export function proxyFor(url: URL, env: Environment): string | undefined {
  const variable = (name: string): string | undefined => env[name] ?? env[name.toUpperCase()];
  const name = [`${url.protocol.slice(0, -1)}_proxy`, 'all_proxy'].find(variable);
  const exceptions = (variable('no_proxy') ?? '').toLowerCase().split(/[\s,]+/);
  if (!name || exceptions.some((exception) => exception && covers(exception, url))) return undefined;
  const given = variable(name) as string;
  const proxy = given.includes('://') ? given : `http://${given}`;
  if (/^(https?|socks(4a?|5h?)?):/i.test(proxy) && URL.canParse(proxy)) return proxy;
  throw new CredentialError(`${name} must be the URL of an http, https, socks4, socks4a, socks5 or socks5h proxy`);
}

function covers(exception: string, url: URL): boolean {
  const host = url.hostname.replace(/^\[|\]$/g, '');
  if (exception.includes('/')) return isInNetwork(host, exception);
  const domain = exception.replace(/^\*?\./, '');
  const port = url.port || (url.protocol === 'https:' ? '443' : '80');
  const names = [host, url.hostname, `${url.hostname}:${port}`];
  return exception === '*' || names.some((each) => each === domain || each.endsWith(`.${domain}`));
}
