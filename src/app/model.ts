// The parts of the engine's model that the command line and the API show to users.

export {
  type Drift,
  heatStatusOf,
  isDestructive,
  type Plan,
  type PlannedAction,
  type PlannedChange,
  STACK_EVENT_TYPE,
  statusText,
  type TypeRegistry,
} from '../engine/index.ts';
