// The library. What is exported here keeps working in every later release.

export { Refusal } from './app/errors.ts';
export type { OpenOptions, OpenStacks } from './app/open.ts';
export { loadSource, type SourceRequest } from './app/source-loader/load-source.ts';
export type { ChangeOptions, Proposal, Stacks } from './app/stacks.ts';
export { type ValidateOptions, type Validation, validate } from './app/validate.ts';
export type * from './app/views.ts';
export { openStacks } from './compat.ts';
export { type Difference, type Drift, isDestructive, type Plan, type PlannedChange } from './engine/index.ts';
export type { Cloud } from './openstack/cloud.ts';
export { CloudError, CredentialError, ignoreNotFound, isConflict, LookupError } from './openstack/errors.ts';
export { type CompositeType, defineComposite } from './provider/composite-type.ts';
export { type Context, type ObjectContext, pending, ResourceFailure } from './provider/context.ts';
export { defineResource, type LeafType, type ResourceModule, type ResourceType } from './provider/resource-type.ts';
export { must, prop } from './provider/schema-builders.ts';
export { StoreError } from './store/contracts/store.ts';
export { type Diagnostic, TemplateError } from './template/diagnostics/diagnostic.ts';
export type { Limits } from './template/limits.ts';
export type { StackSource } from './template/model/model.ts';
