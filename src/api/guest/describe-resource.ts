import { createHash } from 'node:crypto';
import type { FastifyRequest } from 'fastify';
import { heatStatusOf, statusText } from '../../app/model.ts';
import { isoTime } from '../../runtime/clock.ts';
import { isSignedWith } from '../../runtime/ec2-signature.ts';
import { toJsonText } from '../../template/value/plain.ts';
import { wantsJson } from '../cfn/format.ts';
import { badRequest } from '../http/api-error.ts';
import { denied, type GuestServices, queryOf } from './request.ts';

const NO_BODY = createHash('sha256').digest('hex');

/** Behind a proxy the guest signed the public URL and not the one that arrives here, so both are tried. */
function isSigned({ url }: GuestServices, request: FastifyRequest, secret: string): boolean {
  const params = queryOf(request);
  const headers = request.headers as Record<string, string>;
  const inHeader = /Signature=([0-9a-f]+)/.exec(headers.authorization ?? '')?.[1];
  const signature = params.Signature ?? params['X-Amz-Signature'] ?? inHeader;
  const path = request.originalUrl.split('?', 1)[0] as string;
  const published = new URL(url() ?? 'http://localhost');
  const addresses = [
    { host: headers.host ?? '', path },
    { host: published.host, path: published.pathname.replace(/\/$/, '') + path },
  ];
  return addresses.some(({ host, path }) =>
    isSignedWith(secret, {
      signature,
      verb: 'GET',
      host,
      path,
      params,
      headers: { ...headers, host },
      body_hash: NO_BODY,
    }),
  );
}

/** The one action of CloudFormation's that agents use: os-collect-config signs it with version 2, and cfn-hup with 4. */
export async function describeResource(services: GuestServices, request: FastifyRequest): Promise<object> {
  const params = queryOf(request);
  const { Action, StackName, LogicalResourceId: name = '' } = params;
  if (Action !== 'DescribeStackResource')
    throw badRequest('Of the CloudFormation API, only DescribeStackResource is served.');
  const credential =
    /Credential=(\w+)/.exec(request.headers.authorization ?? '')?.[1] ?? params['X-Amz-Credential']?.split('/')[0];
  const access = params.AWSAccessKeyId ?? credential ?? '';
  const guest = await services.guestAuthenticator.byKey(access, name, ({ secret }) =>
    isSigned(services, request, secret),
  );
  const instance = await guest?.resource(name);
  if (!guest || !instance) throw denied();

  const { projectId, name: stackName, id } = guest.stack;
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
    Metadata: wantsJson(request) ? metadata : toJsonText(metadata.value, { python: true }),
  };
  return { DescribeStackResourceResponse: { DescribeStackResourceResult: { StackResourceDetail } } };
}
