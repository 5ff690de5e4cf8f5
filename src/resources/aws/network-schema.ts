import { prop } from '../../provider/schema-builders.ts';

const tag = prop.mapOf(
  {
    Key: prop.string({ required: true, doc: 'Name of the tag.' }),
    Value: prop.string({ required: true, doc: 'Its value.' }),
  },
  { doc: 'A tag.' },
);

export const Tags = prop.listOf(tag, { doc: 'Tags, which become the Neutron tags KEY=VALUE.' });

export const VpcId = prop.string({
  required: true,
  refersTo: 'neutron.network',
  doc: 'The VPC, which is a Neutron network.',
});

export const neutronTags = ({ Tags = [] }: { readonly Tags?: readonly { Key: string; Value: string }[] }): string[] =>
  Tags.map(({ Key, Value }) => `${Key}=${Value}`);
