import type { ResourceModule } from '../../provider/resource-type.ts';
import { cloudConfig } from './configs/cloud-config.ts';
import { multipartMime } from './configs/multipart-mime.ts';
import { softwareConfig, structuredConfig } from './configs/software-config.ts';
import { delay } from './delay.ts';
import { autoScalingGroup } from './groups/auto-scaling-group.ts';
import { resourceChain } from './groups/resource-chain.ts';
import { resourceGroup } from './groups/resource-group.ts';
import { scalingPolicy } from './groups/scaling-policy.ts';
import { none } from './placeholders.ts';
import { randomString } from './random-string.ts';
import { testResource } from './test-resource.ts';
import { value } from './value.ts';

export default {
  types: [
    none,
    value,
    randomString,
    testResource,
    delay,
    softwareConfig,
    structuredConfig,
    cloudConfig,
    multipartMime,
    resourceGroup,
    resourceChain,
    autoScalingGroup,
    scalingPolicy,
  ],
} satisfies ResourceModule;
