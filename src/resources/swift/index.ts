import type { ResourceModule } from '../../provider/resource-type.ts';
import { s3Bucket } from '../aws/s3-bucket.ts';
import { container } from './container.ts';

export const swiftResources: ResourceModule = { types: [container, s3Bucket] };
