import { ignoreNotFound, LookupError } from '../../openstack/errors.ts';
import type { Lookup, ResourceModule } from '../../provider/resource-type.ts';
import { cronTrigger } from './cron-trigger.ts';
import { externalResource } from './external-resource.ts';
import { MISTRAL, workflowPath } from './service.ts';
import { workflow } from './workflow.ts';

/** Mistral takes a name wherever it takes an id, so the text is returned as it is. */
const findWorkflow: Lookup = async (cloud, nameOrId) => {
  const mistral = cloud.service(MISTRAL);
  if (!/^\.{0,2}$|\//.test(nameOrId) && (await ignoreNotFound(mistral.get(workflowPath(nameOrId))))) return nameOrId;
  throw new LookupError('missing', `there is no workflow with the name or id "${nameOrId}"`);
};

export default {
  types: [workflow, cronTrigger, externalResource],
  lookups: { 'mistral.workflow': findWorkflow },
} satisfies ResourceModule;
