import { createContext, type ReactNode, use } from 'react';
import { pathText } from '../lib/format.ts';
import { hrefOf, type StackRoute, stackRoute } from '../lib/route.ts';
import { keyOf } from './live.ts';

export const RouteContext = createContext<StackRoute>(stackRoute(''));

/** Opens a resource's panel beside the present tab. */
export function ResourceLink({ path, children }: { path: readonly string[]; children?: ReactNode }): ReactNode {
  const route = use(RouteContext);
  const resource = keyOf(path);
  return (
    <a href={hrefOf({ ...route, resource })} aria-current={route.resource === resource} title={pathText(path)}>
      {children ?? pathText(path)}
    </a>
  );
}
