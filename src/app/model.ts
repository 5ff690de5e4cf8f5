// The parts of the engine's model that the command line and the API show to users.

export {
  changesAnything,
  type DiffEntry,
  type Difference,
  type Drift,
  type Hunk,
  heatStatusOf,
  isChanged,
  isDestructive,
  isDrifted,
  type Plan,
  type PlannedAction,
  type PlannedChange,
  STACK_EVENT_TYPE,
  statusText,
  type TypeRegistry,
} from '../engine/index.ts';
