import { objectKey } from '../../provider/ordering.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import { adminStateProp, balancerPart, nameProp } from './balancer-parts.ts';
import { reference } from './references.ts';

const TARGETS = { redirect_pool: 'REDIRECT_TO_POOL', redirect_url: 'REDIRECT_TO_URL' };

export const l7Policy = balancerPart({
  type: 'OS::Octavia::L7Policy',
  doc: 'What a listener does with HTTP requests that match all of its rules.',
  properties: {
    listener: reference('octavia.listener', { required: true, doc: 'Listener that applies it.' }),
    action: prop.string({
      required: true,
      updatable: true,
      constraints: [must.oneOf('REJECT', 'REDIRECT_TO_POOL', 'REDIRECT_TO_URL')],
      doc: 'What happens to a matching request.',
    }),
    redirect_pool: reference('octavia.pool', { updatable: true, doc: 'Pool for REDIRECT_TO_POOL.' }),
    redirect_url: prop.string({ updatable: true, doc: 'URL for REDIRECT_TO_URL.' }),
    position: prop.number({
      updatable: true,
      constraints: [must.range(1)],
      doc: "Its place among the listener's policies, from 1. By default, last.",
    }),
    name: nameProp,
    description: prop.string({ updatable: true, doc: 'Free text about it.' }),
    admin_state_up: adminStateProp,
  },
  attributes: { rules: { type: 'list', live: true, doc: 'Its rules, each as a map with an `id`.' } },
  parent: ({ listener }) => ({ kind: 'listener', id: listener }),
  api: {
    path: '/lbaas/l7policies',
    key: 'l7policy',
    noun: 'L7 policy',
    fields: {
      listener: 'listener_id',
      redirect_pool: 'redirect_pool_id',
      // Octavia renumbers policies as others come and go, and takes a place beyond the end as the last.
      position: { observe: false, reset: 2 ** 31 - 1 },
    },
    // Octavia wants an action together with its target, and clears the other target by itself.
    body: (body, { properties: { action, redirect_pool, redirect_url } }) => ({
      ...body,
      action,
      redirect_pool_id: redirect_pool,
      redirect_url,
    }),
  },
  // Octavia does not delete a pool that a policy redirects to.
  ordering: { needs: ({ redirect_pool }) => objectKey(redirect_pool), stepAside: 'recreate' },
  validate: ({ action }, { has, known }) =>
    Object.entries(TARGETS).flatMap(([target, itsAction]) => {
      if (action === itsAction && !has(target)) return [{ path: ['action'], message: `${action} needs ${target}` }];
      const isStray = action && action !== itsAction && has(target) && known(target);
      return isStray ? [{ path: [target], message: `${target} goes only with the action ${itsAction}` }] : [];
    }),
});

export const l7Rule = balancerPart({
  type: 'OS::Octavia::L7Rule',
  doc: 'One test that a request must pass for an L7 policy to apply.',
  properties: {
    l7policy: reference('octavia.l7policy', { required: true, doc: 'Policy that it belongs to.' }),
    type: prop.string({
      required: true,
      updatable: true,
      constraints: [must.oneOf('HOST_NAME', 'PATH', 'FILE_TYPE', 'HEADER', 'COOKIE')],
      doc: 'Part of the request to look at.',
    }),
    key: prop.string({ updatable: true, doc: 'Name of the header or cookie.' }),
    compare_type: prop.string({
      required: true,
      updatable: true,
      constraints: [must.oneOf('REGEX', 'STARTS_WITH', 'ENDS_WITH', 'CONTAINS', 'EQUAL_TO')],
      doc: 'How that part is compared with the value.',
    }),
    value: prop.string({ required: true, updatable: true, doc: 'Text to compare with.' }),
    invert: prop.boolean({ updatable: true, default: false, doc: 'Whether it matches when the comparison fails.' }),
    admin_state_up: adminStateProp,
  },
  parent: ({ l7policy }) => ({ kind: 'l7policy', id: l7policy }),
  api: {
    path: ({ l7policy }) => `/lbaas/l7policies/${l7policy}/rules`,
    key: 'rule',
    noun: 'L7 rule',
    fields: { l7policy: false },
  },
  validate: ({ type }, { has }) =>
    (type === 'HEADER' || type === 'COOKIE') && !has('key')
      ? [{ path: ['type'], message: `a ${type} rule needs a key` }]
      : [],
});
