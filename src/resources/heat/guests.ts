import type { ResourceModule } from '../../provider/resource-type.ts';
import { softwareComponent } from './deployments/component.ts';
import { deployedServer } from './deployments/deployed-server.ts';
import { deploymentGroups } from './deployments/deployment-groups.ts';
import { softwareDeployment, structuredDeployment } from './deployments/deployments.ts';
import { accessKey, accessPolicy, iamUser } from './guest-access/access.ts';
import { stackUser, stackUserProject } from './guest-access/stack-user.ts';
import { swiftSlot } from './guest-access/swift-slot.ts';
import { remoteStack } from './remote-stack/remote-stack.ts';
import { awsHandle, heatHandle, swiftHandle, updateHandle } from './wait-conditions/handles.ts';
import { awsWaitCondition, swiftSignal, waitCondition } from './wait-conditions/wait-conditions.ts';

export default {
  types: [
    heatHandle,
    awsHandle,
    updateHandle,
    swiftHandle,
    waitCondition,
    awsWaitCondition,
    swiftSignal,
    softwareDeployment,
    structuredDeployment,
    ...deploymentGroups,
    softwareComponent,
    deployedServer,
    accessPolicy,
    iamUser,
    accessKey,
    remoteStack,
  ],
  parts: [swiftSlot, stackUserProject, stackUser],
} satisfies ResourceModule;
