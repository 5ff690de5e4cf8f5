import { suggestOrList } from '../diagnostics/report.ts';
import { pythonText, shown, toInteger } from '../value/python.ts';
import { type MapValue, string, type Value } from '../value/value.ts';
import { CallError, need, type TemplateFunction } from './call.ts';

const PARTS: readonly string[] = ['scheme', 'username', 'password', 'host', 'port', 'path', 'query', 'fragment'];

/** The schemes whose URLs have `//` even without a host. */
const HAS_AUTHORITY =
  /^(?:ftp|https?|gopher|nntp|telnet|imap|wais|file|mms|shttp|snews|prospero|rtsp[su]?|rsync|svn(?:\+ssh)?|sftp|nfs|git(?:\+ssh)?|wss?)$/;

function quote(text: string, safe = ''): string {
  const escapeBytes = (character: string): string =>
    Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&');
  return text.replace(/[^\w.~-]/gu, (character) => (safe.includes(character) ? character : escapeBytes(character)));
}

function checkPart(name: string, value: Value, show: (value: Value) => string): void {
  if (name !== 'port') return void need(name === 'query' ? 'map' : 'string', value, `"${name}"`);
  const port = toInteger(value)?.value ?? 0n;
  if (port < 1n || port > 65535n)
    throw new CallError(`the port must be from 1 to 65535, not ${show(value)}`, { at: value });
}

function authorityOf(text: (name: string) => string): string {
  const [username, password] = [quote(text('username')), quote(text('password'))];
  const user = username || password ? `${username}${password && `:${password}`}@` : '';
  const host = quote(text('host').replace(/^\[(.*)\]$/s, '$1'), ':');
  return user + (host.includes(':') ? `[${host}]` : host) + (text('port') && `:${text('port')}`);
}

function queryOf(query: MapValue | undefined): string {
  const encode = (text: string): string => quote(text, '/ ').replaceAll(' ', '+');
  return Array.from(query?.entries ?? [], ([key, value]) => `${encode(key)}=${encode(pythonText(value))}`).join('&');
}

export const makeUrl: TemplateFunction = {
  usage: `{${PARTS.join(', ')}}`,
  accepts(args, { isCall }) {
    if (args.kind !== 'map') return false;
    for (const [name, value] of args.entries) {
      if (!PARTS.includes(name))
        throw new CallError(`a URL has no part "${name}"`, { at: value, help: suggestOrList(name, PARTS) });
      if (!isCall(value)) checkPart(name, value, shown);
    }
    return true;
  },
  apply(args, { show }) {
    const { entries } = need('map', args, 'the arguments');
    for (const [name, value] of entries) checkPart(name, value, show);
    const text = (name: string): string => pythonText(entries.get(name) ?? string(''));
    const scheme = text('scheme');
    if (scheme.includes(':')) throw new CallError('the scheme cannot contain ":"', { at: entries.get('scheme') });
    const authority = authorityOf(text);
    let path = quote(text('path'), '/');
    if (authority || (HAS_AUTHORITY.test(scheme) && !path.startsWith('//'))) {
      path = `//${authority}${path === '' || path.startsWith('/') ? '' : '/'}${path}`;
    }
    const query = queryOf(entries.get('query') as MapValue | undefined);
    const fragment = quote(text('fragment'), '/');
    return string((scheme && `${scheme}:`) + path + (query && `?${query}`) + (fragment && `#${fragment}`));
  },
};
