// The parts of the engine's model that the command line and the API show to users.

export {
  changesAnything,
  DEFINITION,
  type DiffEntry,
  type Difference,
  type Drift,
  ForeignStackError,
  type Hunk,
  heatStatusOf,
  isChanged,
  isDestructive,
  isDrifted,
  isRefused,
  own,
  type Plan,
  type PlannedAction,
  type PlannedChange,
  STACK_EVENT_TYPE,
  statusText,
  type TypeRegistry,
  templateType,
} from '../engine/index.ts';
