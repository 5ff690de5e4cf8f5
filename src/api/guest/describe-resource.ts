import type { FastifyRequest } from 'fastify';
import { heatStatusOf, statusText } from '../../app/model.ts';
import { isoTime } from '../../runtime/clock.ts';
import { isSignedWith } from '../../runtime/ec2-signature.ts';
import { toJsonText } from '../../template/value/plain.ts';
import { resultOf, wantsJson } from '../cfn/format.ts';
import { accessKeyOf, signedForms } from '../cfn/signature.ts';
import { denied, type GuestServices, queryOf } from './request.ts';

/** The one action of CloudFormation's that agents use: os-collect-config signs it with version 2, and cfn-hup with 4. */
export async function describeResource(services: GuestServices, request: FastifyRequest): Promise<object> {
  const params = queryOf(request);
  const { Action, StackName, LogicalResourceId: name = '' } = params;
  const forms = signedForms(request, params, '', services.url());
  const guest = await services.guestAuthenticator.byKey(accessKeyOf(request, params) ?? '', name, ({ secret }) =>
    forms.some((form) => isSignedWith(secret, form)),
  );
  const instance = await guest?.resource(name);
  if (!guest || !instance || Action !== 'DescribeStackResource') throw denied();

  const { projectId } = guest.stack;
  const { stackName, stackId: id } = guest.address;
  const StackId = `arn:openstack:heat::${projectId}:stacks/${stackName}/${id}`;
  if (![stackName, id, StackId].includes(StackName ?? '')) throw denied();
  const metadata = await guest.metadata(instance);
  const StackResourceDetail = {
    StackId,
    StackName: stackName,
    LogicalResourceId: name,
    PhysicalResourceId: instance.physicalId ?? '',
    ResourceType: instance.type,
    Description: '',
    ResourceStatusReason: instance.lastStep?.reason ?? '',
    ResourceStatus: statusText(heatStatusOf(instance)),
    LastUpdatedTimestamp: isoTime(instance.lastStep?.finishedAt ?? instance.createdAt),
    Metadata: wantsJson(params) ? metadata : toJsonText(metadata.value, { python: true }),
  };
  return resultOf(Action, { StackResourceDetail });
}
