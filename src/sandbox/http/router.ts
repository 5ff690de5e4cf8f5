import type { JsonObject } from '../../runtime/json.ts';
import type { Route, SandboxService } from '../kit/index.ts';

interface Pattern {
  readonly route: Route;
  readonly segments: readonly string[];
}

export interface Match {
  readonly route: Route;
  readonly params: Record<string, string>;
}

const isParameter = (segment: string): boolean => segment.startsWith(':') || segment.startsWith('*');
const specificity = ({ segments, route }: Pattern): string =>
  segments.map((segment) => (isParameter(segment) ? '1' : '0')).join('') + (route.action ? '0' : '1');

// The compiled routes are shared by all sandboxes, so that a new sandbox need not compile them.
const compiled = new WeakMap<SandboxService, Map<string, Pattern[]>>();

function patternsOf(service: SandboxService, method: string): readonly Pattern[] {
  let byMethod = compiled.get(service);
  if (!byMethod) {
    byMethod = new Map();
    for (const route of service.routes) {
      const pattern = { route, segments: route.path.split('/').filter(Boolean) };
      byMethod.set(route.method, [...(byMethod.get(route.method) ?? []), pattern]);
    }
    for (const patterns of byMethod.values()) patterns.sort((a, b) => specificity(a).localeCompare(specificity(b)));
    compiled.set(service, byMethod);
  }
  return byMethod.get(method) ?? [];
}

function bind(pattern: readonly string[], segments: readonly string[]): Record<string, string> | undefined {
  const takesRest = pattern.at(-1)?.startsWith('*');
  if (takesRest ? segments.length < pattern.length : segments.length !== pattern.length) return undefined;
  const params: Record<string, string> = {};
  for (const [index, part] of pattern.entries()) {
    if (part.startsWith('*')) params[part.slice(1)] = segments.slice(index).join('/');
    else if (part.startsWith(':')) params[part.slice(1)] = segments[index] as string;
    else if (part !== segments[index]) return undefined;
  }
  return params;
}

/** `segments` follow the service's root. */
export function findRoute(
  service: SandboxService,
  method: string,
  segments: readonly string[],
  body: JsonObject,
): Match | undefined {
  for (const { route, segments: pattern } of patternsOf(service, method)) {
    const params = bind(pattern, segments);
    if (params && (!route.action || Object.hasOwn(body, route.action))) return { route, params };
  }
  return undefined;
}

/** Takes the service's root off a path, or gives `undefined` if the path is not under it. */
export function underRoot(
  service: SandboxService,
  segments: readonly string[],
): { rest: string[]; project?: string } | undefined {
  const root = service.root.split('/').filter(Boolean);
  let project: string | undefined;
  for (const [index, part] of root.entries()) {
    const segment = segments[index];
    const prefix = part.replace('{project}', '');
    if (prefix === part ? segment !== part : !segment?.startsWith(prefix)) return undefined;
    if (prefix !== part) project = segment?.slice(prefix.length);
  }
  return { rest: segments.slice(root.length), project };
}
