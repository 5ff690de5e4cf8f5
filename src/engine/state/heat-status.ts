import type { Instance, StepOutcome } from './instance.ts';

export const STATUSES = ['IN_PROGRESS', 'COMPLETE', 'FAILED'] as const;
export type Status = (typeof STATUSES)[number];

/** A state as Heat's API and events spell it: `CREATE` and `COMPLETE` make `CREATE_COMPLETE`. */
export interface HeatStatus {
  readonly action: string;
  readonly status: Status;
}

const STATUS_OF: Record<StepOutcome, Status> = { running: 'IN_PROGRESS', succeeded: 'COMPLETE', failed: 'FAILED' };

export function heatStatusOf({ lastStep }: Pick<Instance, 'lastStep'>): HeatStatus {
  return lastStep
    ? { action: lastStep.action, status: STATUS_OF[lastStep.outcome] }
    : { action: 'INIT', status: 'COMPLETE' };
}

export const statusText = ({ action, status }: HeatStatus): string => `${action}_${status}`;
