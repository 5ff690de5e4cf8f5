import type { ResourceModule } from '../../provider/resource-type.ts';
import { elasticIp, elasticIpAssociation } from './elastic-ip.ts';
import { awsInstance } from './instance.ts';
import { awsAutoScalingGroup, instanceGroup } from './instance-groups.ts';
import { launchConfiguration } from './launch-configuration.ts';
import { nestedStack } from './nested-stack.ts';
import { networkInterface } from './network-interface.ts';
import { internetGateway, routeTable, subnetRouteTableAssociation, vpcGatewayAttachment } from './route-table.ts';
import { s3Bucket } from './s3-bucket.ts';
import { awsScalingPolicy } from './scaling-policy.ts';
import { ec2SecurityGroup } from './security-group.ts';
import { awsVolume, awsVolumeAttachment } from './volume.ts';
import { vpc, vpcSubnet } from './vpc.ts';

export default {
  types: [
    awsInstance,
    awsVolume,
    awsVolumeAttachment,
    vpc,
    vpcSubnet,
    routeTable,
    subnetRouteTableAssociation,
    internetGateway,
    vpcGatewayAttachment,
    networkInterface,
    ec2SecurityGroup,
    elasticIp,
    elasticIpAssociation,
    instanceGroup,
    awsAutoScalingGroup,
    launchConfiguration,
    awsScalingPolicy,
    nestedStack,
    s3Bucket,
  ],
} satisfies ResourceModule;
