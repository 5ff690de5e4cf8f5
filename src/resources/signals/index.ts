import type { ResourceModule } from '../../engine/resource-type.ts';
import { accessKey, accessPolicy, iamUser } from './access.ts';
import { softwareComponent } from './component.ts';
import { deployedServer } from './deployed-server.ts';
import { deploymentGroups } from './deployment-groups.ts';
import { softwareDeployment, structuredDeployment } from './deployments.ts';
import { awsHandle, heatHandle, swiftHandle, updateHandle } from './handles.ts';
import { remoteStack } from './remote-stack.ts';
import { stackUser, stackUserProject } from './stack-user.ts';
import { swiftSlot } from './swift-slot.ts';
import { awsWaitCondition, swiftSignal, waitCondition } from './wait-conditions.ts';

export const signalResources: ResourceModule = {
  types: [
    ...[heatHandle, awsHandle, updateHandle, swiftHandle, waitCondition, awsWaitCondition, swiftSignal],
    ...[softwareDeployment, structuredDeployment, ...deploymentGroups, softwareComponent, deployedServer],
    ...[accessPolicy, iamUser, accessKey, remoteStack],
  ],
  parts: [swiftSlot, stackUserProject, stackUser],
};
