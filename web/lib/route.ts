import { useEffect, useSyncExternalStore } from 'react';

export const TABS = ['graph', 'resources', 'timeline', 'events', 'history', 'outputs', 'drift'] as const;

export interface StackRoute {
  readonly page: 'stack';
  readonly stack: string;
  readonly tab: (typeof TABS)[number];
  /** The key of the resource whose panel is open. */
  readonly resource?: string;
}

export type Route = { readonly page: 'list' } | { readonly page: 'editor'; readonly stack?: string } | StackRoute;

function parse(hash: string): Route {
  const [path = '', query] = hash.split('?');
  const [, section, stack, view] = path.split('/');
  if (section === 'new') return { page: 'editor' };
  if (section !== 'stacks' || !stack) return { page: 'list' };
  if (view === 'update') return { page: 'editor', stack };
  const resource = new URLSearchParams(query).get('resource') ?? undefined;
  return { page: 'stack', stack, tab: TABS.find((tab) => tab === view) ?? 'graph', resource };
}

export function hrefOf(route: Route): string {
  if (route.page === 'list') return '#/';
  if (route.page === 'editor') return route.stack ? `#/stacks/${route.stack}/update` : '#/new';
  const { stack, tab, resource } = route;
  return `#/stacks/${stack}/${tab}${resource ? `?${new URLSearchParams({ resource })}` : ''}`;
}

export const stackRoute = (stack: string): StackRoute => ({ page: 'stack', stack, tab: 'graph' });

export function go(route: Route): void {
  location.hash = hrefOf(route);
}

function subscribe(listener: () => void): () => void {
  addEventListener('hashchange', listener);
  return () => removeEventListener('hashchange', listener);
}

export const useRoute = (): Route => parse(useSyncExternalStore(subscribe, () => location.hash));

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Brazier`;
  }, [title]);
}
