import type { SwiftHeaders } from '../../openstack/swift.ts';
import type { Context } from '../../provider/context.ts';
import { defineResource } from '../../provider/resource-type.ts';
import { must, type PropsOf, prop } from '../../provider/schema-builders.ts';
import { addressAttributes, containerLifecycle, headerName, headerProblems } from '../swift/container-lifecycle.ts';

const properties = {
  AccessControl: prop.string({
    constraints: [
      must.oneOf(
        'Private',
        'PublicRead',
        'PublicReadWrite',
        'AuthenticatedRead',
        'BucketOwnerRead',
        'BucketOwnerFullControl',
      ),
    ],
    doc: 'Who may read and write. Swift has no anonymous writers: PublicReadWrite lets any signed-in user write.',
  }),
  WebsiteConfiguration: prop.mapOf(
    {
      IndexDocument: prop.string({ doc: 'Object to serve for a folder.' }),
      ErrorDocument: prop.string({ doc: 'Ending of the names of error pages.' }),
    },
    { doc: 'Serves the bucket as a static site.' },
  ),
  Tags: prop.listOf(
    prop.mapOf(
      {
        Key: prop.string({ required: true, doc: "The tag's name." }),
        Value: prop.string({ required: true, doc: "The tag's value." }),
      },
      { doc: 'One tag.' },
    ),
    { doc: 'Labels, kept as metadata.' },
  ),
};

const PAGES = { IndexDocument: 'x-container-meta-web-index', ErrorDocument: 'x-container-meta-web-error' } as const;
const tagHeader = (key: string): string => headerName('x-container-meta-s3-tag', key);

async function headers(given: PropsOf<typeof properties>, ctx: Context): Promise<SwiftHeaders> {
  const { AccessControl: access, WebsiteConfiguration: site, Tags: tags = [] } = given;
  const { projectName, userName } = await ctx.cloud.identity();
  const owner = `${projectName}:${userName}`;
  const limitedReaders = access === 'AuthenticatedRead' ? `${projectName}:*` : owner;
  return {
    ...Object.fromEntries(tags.map(({ Key, Value }) => [tagHeader(Key), Value])),
    [PAGES.IndexDocument]: site?.IndexDocument ?? '',
    [PAGES.ErrorDocument]: site?.ErrorDocument ?? '',
    'x-container-read': access?.startsWith('Public') ? '.r:*' : limitedReaders,
    'x-container-write': access === 'PublicReadWrite' ? '*:*' : owner,
  };
}

export const s3Bucket = defineResource({
  type: 'AWS::S3::Bucket',
  doc: 'A bucket, kept as a Swift container.',
  service: 'swift',
  properties,
  attributes: addressAttributes,
  ...containerLifecycle({ name: () => undefined, headers, purges: () => false, remedy: 'empty the bucket first' }),
  observe: (live, { AccessControl: access, WebsiteConfiguration: site, Tags: tags }) => {
    const isPublic = live['x-container-read']?.includes('.r:*') ?? false;
    const page = (name: keyof typeof PAGES): string | undefined => site?.[name] && live[PAGES[name]];
    return {
      AccessControl: isPublic === access?.startsWith('Public') ? access : isPublic ? 'PublicRead' : 'Private',
      WebsiteConfiguration: { IndexDocument: page('IndexDocument'), ErrorDocument: page('ErrorDocument') },
      Tags: tags?.map(({ Key }) => ({ Key, Value: live[tagHeader(Key)] ?? '' })),
    };
  },
  validate: ({ Tags: tags = [] }) =>
    tags.flatMap((tag, index) => headerProblems(['Tags', index], tag?.Key, tag?.Value)),
});
