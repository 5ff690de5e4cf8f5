// The parts of the engine's model that the command line and the API show to users.

export {
  type Drift,
  isDestructive,
  type Plan,
  type PlannedAction,
  type PlannedChange,
  STACK_EVENT_TYPE,
  type TypeRegistry,
} from '../engine/index.ts';
