// The library. What is exported here keeps working in every later release.

export { type CompositeType, defineComposite } from './engine/composite-type.ts';
export { type Context, type ObjectContext, pending, ResourceFailure } from './engine/context.ts';
export { type Difference, type Drift, isDestructive, type Plan, type PlannedChange } from './engine/plan.ts';
export { defineResource, type LeafType, type ResourceModule, type ResourceType } from './engine/resource-type.ts';
export { must, prop } from './engine/schema-builders.ts';
export type { Cloud } from './openstack/cloud.ts';
export { CloudError, CredentialError, ignoreNotFound, isConflict, LookupError } from './openstack/errors.ts';
export { Refusal } from './stacks/errors.ts';
export { loadSource, type SourceRequest } from './stacks/load-source.ts';
export { type OpenOptions, type OpenStacks, openStacks } from './stacks/open.ts';
export type { ChangeOptions, Proposal, Stacks } from './stacks/stacks.ts';
export { type ValidateOptions, type Validation, validate } from './stacks/validate.ts';
export type * from './stacks/views.ts';
export { StoreError } from './store/store.ts';
export { type Diagnostic, TemplateError } from './template/diagnostic.ts';
export type { Limits } from './template/limits.ts';
export type { StackSource } from './template/model.ts';
