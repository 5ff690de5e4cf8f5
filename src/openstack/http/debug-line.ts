import type { HttpReply, HttpRequest } from '../../runtime/transport.ts';

const MASK = '******';
const LONGEST_BODY = 2000;

/**
 * A secret can end up in any field, so only ids, states and paging are shown. The caller's `redact` then masks any of
 * those that is itself a secret.
 */
const HARMLESS_KEY = /(^|[_:])(ids?|uuid|status|state|at|version|methods|marker|limit|fields|format)$|Ref$|Id$/;

/** Ids, and the words that services put where an id could stand. */
const HARMLESS_SEGMENT =
  /^((AUTH_)?[0-9a-f]{32}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{1,3}|details?|defaults?|)$/i;
/** A plural, after which a path has the id or the name of one object. */
const COLLECTION = /(?<!^lbaa|^qo|^dn|^fwaa)s$/;

/** A URL without its query, and with the names of objects masked: a hidden parameter can be a name. */
export function shownUrl({ service, url }: { readonly service: string; readonly url: string }): string {
  const { origin, pathname } = new URL(url);
  const segments = pathname.split('/');
  const version = segments.findIndex((segment) => /^v\d/.test(segment));
  let afterCollection = false;
  const shown = segments.map((segment, index) => {
    if (index <= version) return segment;
    // All of a Swift path is names.
    const isName = afterCollection || service === 'swift';
    afterCollection = !afterCollection && COLLECTION.test(segment);
    return isName && !HARMLESS_SEGMENT.test(segment) ? MASK : segment;
  });
  return origin + shown.join('/');
}

/** One exchange for `--debug`. Headers are left out: they carry tokens and keys. */
export function debugLine(
  request: HttpRequest & { readonly service: string },
  outcome: HttpReply | string,
  milliseconds: number,
  redact: (text: string) => string = String,
): string {
  const url = new URL(request.url);
  const query = [...url.searchParams].map(([key, value]) => `${key}=${HARMLESS_KEY.test(key) ? value : MASK}`);
  const target = redact(`${shownUrl(request)}${query.length > 0 ? '?' : ''}${query.join('&')}`);
  const isSignIn = url.pathname.endsWith('/auth/tokens');
  const shown = (body: string | undefined): string | undefined => body && (isSignIn ? MASK : masked(body, redact));
  const answer =
    typeof outcome === 'string'
      ? [outcome]
      : [String(outcome.status), outcome.headers['x-openstack-request-id'], shown(outcome.body)];
  const version = request.headers['openstack-api-version'];
  const asked = [request.method, target, version && `(${version})`, shown(request.body)];
  return [...asked, '->', ...answer, `(${milliseconds} ms)`].filter(Boolean).join(' ');
}

function masked(body: string, redact: (text: string) => string): string {
  const mask = (value: unknown, key: string): unknown => {
    if (Array.isArray(value)) return value.map((item) => mask(item, key));
    if (typeof value !== 'object' || value === null) {
      return typeof value === 'boolean' || value === null || HARMLESS_KEY.test(key) ? value : MASK;
    }
    if (/meta|properties|specs/.test(key)) return MASK;
    return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, mask(each, name)]));
  };
  try {
    const text = redact(JSON.stringify(mask(JSON.parse(body), '')));
    return text.length > LONGEST_BODY ? `${text.slice(0, LONGEST_BODY)}…` : text;
  } catch {
    return `(${body.length} characters)`;
  }
}
