import type { FaultSpec, Settings } from '../../src/sandbox/faults/schema.ts';
import type { Dice } from './dice.ts';

const ANY = ['nova.*', 'cinder.*', 'neutron.*', 'octavia.*', 'designate.*'];
const MARKED = ['nova.createServer', 'cinder.createVolume', 'neutron.create*', 'octavia.create*', 'designate.create*'];
const BY_ID = ['nova.deleteServer', 'cinder.deleteVolume', 'neutron.delete*', 'octavia.delete*', 'designate.delete*'];
const NATURAL = ['nova.createKeyPair', 'nova.attachVolume', 'neutron.addRouterInterface'];
const UPDATES = ['*.update*', 'neutron.tag*', 'nova.replace*', 'nova.re*Server', 'nova.confirmResize'];
const MOVES = ['nova.attachPort', 'nova.detach*', 'nova.deleteKeyPair', 'neutron.remove*', 'neutron.add*'];
const POWER = ['nova.suspendServer', 'nova.resumeServer'];
const CHANGES = [...MARKED, ...BY_ID, ...NATURAL, ...UPDATES, ...MOVES, ...POWER];

const proxyPage = (dice: Dice) => ({
  status: dice.pick([200, 404, 404, 502]),
  format: dice.pick(['html', 'html', 'json', 'empty'] as const),
});

/** Temporary faults, which must never make an operation fail. */
const temporary = (dice: Dice): FaultSpec[] => [
  { kind: 'drop-request', call: ANY, probability: 0.05 },
  { kind: 'drop-reply', call: CHANGES, probability: 0.15 },
  { kind: 'answer', call: ANY, status: dice.pick([500, 502, 503]), probability: 0.05 },
  { kind: 'answer', call: ANY, status: 429, retryAfter: dice.pick([undefined, 1]), probability: 0.03 },
  {
    kind: 'answer',
    call: ['neutron.create*', 'neutron.update*'],
    status: 409,
    type: 'HTTPConflict',
    probability: 0.1,
  },
  { kind: 'answer-after-effect', call: CHANGES, status: 504, probability: 0.15 },
  { kind: 'land-late', call: [...MARKED, ...BY_ID], by: dice.between(100, 12_000), probability: 0.1 },
  // A request without a marker cannot be told from a later one, so no client could make up for a long delay.
  { kind: 'land-late', call: NATURAL, by: dice.between(100, 4_000), probability: 0.15 },
  { kind: 'proxy-reply', call: ANY, ...proxyPage(dice), probability: 0.05 },
  { kind: 'proxy-reply-after-effect', call: CHANGES, ...proxyPage(dice), probability: 0.15 },
  { kind: 'slow-reply', call: ANY, by: dice.between(10, 3_000), probability: 0.2 },
  { kind: 'slow-transition', by: dice.between(500, 8_000), probability: 0.2 },
  { kind: 'lock-server', probability: 0.3, for: dice.between(1_000, 10_000) },
  { kind: 'hold-server', status: dice.pick(['REBOOT', 'MIGRATING']), by: '5s', probability: 0.3 },
  { kind: 'linger-delete', by: '2s', probability: 0.2 },
  { kind: 'fail-detach', probability: 0.3 },
  { kind: dice.pick(['fail-boot', 'fail-volume'] as const), probability: 0.3, times: 2 },
];

const permanent: readonly FaultSpec[] = [
  { kind: 'fail-boot', probability: 0.6 },
  { kind: 'fail-volume', probability: 0.6 },
  { kind: 'fail-attach', probability: 0.5 },
  { kind: 'fail-resize', probability: 0.5 },
  { kind: 'answer', call: CHANGES, status: 403, probability: 0.06 },
];

/** The faults of one run. Each run has only a few kinds, so that no kind hides the others. */
export interface FaultProfile {
  readonly settings: Settings;
  readonly faults: readonly FaultSpec[];
  /** Updates and detaches that take effect after their sender has given up, and may undo a later change. */
  readonly lateChanges: FaultSpec | undefined;
  readonly operationsMayFail: boolean;
  /** The chances that a worker is killed, and frozen, during a command. */
  readonly crashes: number;
  readonly freezes: number;
  /** The chance that the machine's clock is set forward or back during a command. */
  readonly clockSteps: number;
}

export function drawFaults(dice: Dice): FaultProfile {
  const harsh = dice.chance(0.4) ? permanent.filter(() => dice.chance(0.5)) : [];
  return {
    settings: {
      tokenLifetime: dice.pick(['1h', '10s']),
      pageSize: dice.pick([1000, 1000, 3]),
      softDelete: dice.chance(0.1),
    },
    faults: [...temporary(dice).filter(() => dice.chance(0.25)), ...harsh],
    lateChanges: dice.chance(0.15)
      ? { kind: 'land-late', call: [...UPDATES, 'nova.detach*'], by: dice.between(100, 12_000), probability: 0.2 }
      : undefined,
    operationsMayFail: harsh.length > 0,
    crashes: dice.pick([0, 0.4, 0.9]),
    freezes: dice.pick([0, 0, 0.4]),
    clockSteps: dice.pick([0, 0, 0, 0.5]),
  };
}
