// What the walk over a tree of stacks passes down, and what it returns.

import type { ResourceDefinition } from '../../template/model/model.ts';
import type { Target } from '../evaluate/target.ts';
import type { Binding } from '../source/parsed-source.ts';
import type { StackNode } from '../state/tree.ts';
import type { Difference, PlannedChange } from './plan.ts';
import type { PlanContext } from './plan-context.ts';
import type { PlanScope } from './plan-scope.ts';

/** One stack that is being planned. */
export interface StackPlan {
  readonly context: PlanContext;
  readonly binding: Binding;
  /** Resource names from the root down. */
  readonly path: readonly string[];
  /** The stack as it is, if it exists. */
  readonly node: StackNode | undefined;
  /** The stack is only a sample of a group's members, which are not known yet. The cloud is not asked about it. */
  readonly sample: boolean;
}

export interface PlannedStack {
  readonly scope: PlanScope;
  readonly changes: readonly PlannedChange[];
  readonly stackChanges: readonly Difference[];
}

/** One resource that is being planned. */
export interface ResourcePlan extends StackPlan {
  readonly scope: PlanScope;
  readonly resource: ResourceDefinition;
  /** Its definition in the template that the stack has now, if that is another one. */
  readonly earlier: ResourceDefinition | undefined;
  /** Plans a composite's child. It is passed down so that the files of the walk do not import each other. */
  planStack(child: StackPlan): Promise<PlannedStack>;
}

export interface PlannedTarget extends Target {
  /** The definition has errors, so its members are not planned. */
  readonly faulty: boolean;
}
