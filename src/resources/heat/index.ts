import type { ResourceModule } from '../../engine/resource-type.ts';
import { delay } from './delay.ts';
import { none, retiredTypes } from './placeholders.ts';
import { randomString } from './random-string.ts';
import { testResource } from './test-resource.ts';
import { value } from './value.ts';

export const heatResources: ResourceModule = {
  types: [none, value, randomString, testResource, delay, ...retiredTypes],
};
