// What both programs and plug-ins import from `brazier`. It is apart from index.ts because `openStacks` loads plug-ins,
// and the plug-in loader imports this file.

export type { Generated } from './app/discovery/generate.ts';
export type { RecoverOptions, Recovery } from './app/discovery/recovery.ts';
export type { Selection } from './app/discovery/select.ts';
export { Refusal } from './app/errors.ts';
export { loadSource, type SourceRequest } from './app/source-loader/load-source.ts';
export type { ChangeOptions, Proposal, Stacks } from './app/stacks.ts';
export { type ValidateOptions, type Validation, validate } from './app/validate.ts';
export type * from './app/views.ts';
export { defineResource, type LeafType } from './compat.ts';
export { type Difference, type Drift, isDestructive, type Plan, type PlannedChange } from './engine/index.ts';
export type { Cloud, PollSource, RequestOptions, Service, ServiceDefinition } from './openstack/cloud.ts';
export { CloudError, CredentialError, hasStatus, ignoreNotFound, isConflict, LookupError } from './openstack/errors.ts';
export { type Findable, type Lookup, lookupOf } from './openstack/find.ts';
export { type CompositeType, defineComposite } from './provider/composite-type.ts';
export { type Context, type ObjectContext, pending, ResourceFailure } from './provider/context.ts';
export type { FoundLabel, Label } from './provider/labels.ts';
export { dependencyKey, type Ordering, objectKey } from './provider/ordering.ts';
export type {
  Assessment,
  Change,
  Draft,
  Problem,
  ResourceModule,
  ResourceType,
} from './provider/resource-type.ts';
export {
  asId,
  byName,
  inDescription,
  inLabelledDescription,
  inLabelledTags,
  inMap,
  inMetadata,
  inTags,
  inText,
  type Marker,
  naturalKey,
  type RestDeclaration,
  type RestLifecycle,
  recoveryByName,
  restResource,
} from './provider/rest/rest-resource.ts';
export { must, type PropsOf, prop } from './provider/schema-builders.ts';
export { StoreError } from './store/contracts/store.ts';
export { type Diagnostic, TemplateError } from './template/diagnostics/diagnostic.ts';
export type { Limits } from './template/limits.ts';
export type { StackSource } from './template/model/model.ts';
