import type { Route } from '../../http/route.ts';
import { actionRoutes } from './actions.ts';
import { eventRoutes } from './events.ts';
import { lookupRoutes } from './lookups.ts';
import { previewRoutes } from './previews.ts';
import { resourceTypeRoutes } from './resource-types.ts';
import { resourceRoutes } from './resources.ts';
import { aboutRoutes } from './server-info.ts';
import { snapshotRoutes } from './snapshots.ts';
import { softwareConfigRoutes } from './software-configs.ts';
import { deploymentRoutes } from './software-deployments.ts';
import { stackChangeRoutes } from './stack-changes.ts';
import { stackListRoutes } from './stack-list.ts';
import { stackReadRoutes } from './stack-reads.ts';
import { templateVersionRoutes } from './template-versions.ts';
import { validateRoutes } from './validate.ts';

/** Heat's API, below `/v1/:project`. */
export const ROUTES: readonly Route[] = [
  ...stackListRoutes,
  ...lookupRoutes,
  ...stackReadRoutes,
  ...stackChangeRoutes,
  ...previewRoutes,
  ...actionRoutes,
  ...snapshotRoutes,
  ...resourceRoutes,
  ...eventRoutes,
  ...validateRoutes,
  ...resourceTypeRoutes,
  ...templateVersionRoutes,
  ...softwareConfigRoutes,
  ...deploymentRoutes,
  ...aboutRoutes,
];
