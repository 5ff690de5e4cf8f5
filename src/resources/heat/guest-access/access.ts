import { type Context, ResourceFailure } from '../../../provider/context.ts';
import { defineResource, type Problem } from '../../../provider/resource-type.ts';
import { must, prop } from '../../../provider/schema-builders.ts';
import { openUser, userSuspension } from './stack-user.ts';

export const accessPolicy = defineResource({
  type: 'OS::Heat::AccessPolicy',
  doc: 'Says whose metadata an `AWS::IAM::User` may read.',
  local: true,
  properties: { AllowedResources: prop.list({ required: true, doc: 'Names of resources in this stack.' }) },
  relate: ({ AllowedResources = [] }, { has }) =>
    AllowedResources.flatMap((name, index): Problem[] =>
      name === undefined || has(String(name))
        ? []
        : [{ path: ['AllowedResources', index], message: `AccessPolicy resource ${name} not in stack` }],
    ),
  create: (ctx) => ctx.name,
});

const NO_DOMAIN = "a password needs a server that has a stack_domain for its guests' users";

export const iamUser = defineResource({
  type: 'AWS::IAM::User',
  doc: "An identity for guests, whose access keys read the metadata of this stack's resources.",
  properties: {
    Path: prop.string({ doc: 'Only `/` is supported.' }),
    Groups: prop.list({ doc: 'IAM groups.', refused: 'there are no IAM groups here' }),
    LoginProfile: prop.mapOf(
      { Password: prop.string({ secret: true, doc: 'Its password.' }) },
      { doc: 'Also makes it a Keystone user in the stack domain.' },
    ),
    Policies: prop.list({
      doc: '`Ref`s of access policies, each of which must allow a resource. Without any, all are allowed.',
    }),
  },
  validate: ({ Path = '/', Policies = [] }) => [
    ...(Path === '/' ? [] : [{ path: ['Path'], message: 'users have no paths here, so only "/" is supported' }]),
    ...Policies.flatMap((policy, index): Problem[] =>
      policy === undefined || typeof policy === 'string'
        ? []
        : [
            {
              path: ['Policies', index],
              message: 'an IAM policy document cannot be enforced; name an OS::Heat::AccessPolicy',
            },
          ],
    ),
  ],
  preflight: async ({ host }, { LoginProfile }) =>
    LoginProfile?.Password && !host.guests.stackDomain ? [{ path: ['LoginProfile'], message: NO_DOMAIN }] : [],

  create: (ctx) => ctx.physicalName,
  recover: async (ctx) => [ctx.physicalName],
  async ready(ctx, { Policies = [], LoginProfile }) {
    const stray = Policies.find((name) => ctx.sibling(String(name))?.type !== accessPolicy.type);
    if (stray !== undefined)
      throw new ResourceFailure(`the policy ${stray} is not an ${accessPolicy.type} of this stack`);
    if (LoginProfile?.Password) await openUser(ctx, LoginProfile.Password);
  },
  suspension: userSuspension,
});

const notKept = { refused: 'a key is active for as long as it exists; rename the resource to get another' };
const accessOf = async (ctx: Context): Promise<string> => (await ctx.host.guests.keys(ctx)).access;

export const accessKey = defineResource({
  type: 'AWS::IAM::AccessKey',
  doc: 'A key with which `cfn-hup` and other agents read metadata as a user. `Ref` gives the access key.',
  local: true,
  properties: {
    UserName: prop.string({ required: true, doc: '`Ref` of the user.' }),
    Serial: prop.integer({ doc: "The key's version.", ...notKept }),
    Status: prop.string({ constraints: [must.oneOf('Active', 'Inactive')], doc: 'Whether it works.', ...notKept }),
  },
  attributes: {
    UserName: { type: 'string', doc: "Its user's name.", get: ({ properties }) => properties.UserName },
    SecretAccessKey: {
      type: 'string',
      secret: true,
      doc: 'The secret half of the key.',
      get: async ({ ctx }) => (await ctx.host.guests.keys(ctx)).secret,
    },
  },
  preflight: async ({ host }) =>
    host.guests.listening
      ? []
      : [{ severity: 'warning', message: 'nothing will answer this key without --signal-url' }],
  create(ctx, { UserName }) {
    if (ctx.peer(UserName)?.type !== iamUser.type) throw new ResourceFailure(`could not find user ${UserName}`);
    return accessOf(ctx);
  },
});
