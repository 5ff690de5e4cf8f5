import type { Declarations } from './declarations.ts';

/** Milliseconds, or text such as `500ms`, `30s`, `2m` and `1h`. */
export type Duration = number | string;

type Field = 'call' | 'target' | 'status' | 'message' | 'type' | 'retryAfter' | 'by' | 'format';

export const PROXY_FORMATS = ['html', 'json', 'empty'] as const;

export interface KindSpec {
  readonly needs?: readonly Field[];
  readonly takes?: readonly Field[];
}

/** Every kind of fault with its own fields. docs/sandbox.md says what each does. */
export const FAULT_KINDS = {
  answer: { needs: ['call', 'status'], takes: ['target', 'message', 'type', 'retryAfter'] },
  'answer-after-effect': { needs: ['call', 'status'], takes: ['target', 'message'] },
  'proxy-reply': { needs: ['call', 'status'], takes: ['target', 'format', 'message'] },
  'proxy-reply-after-effect': { needs: ['call', 'status'], takes: ['target', 'format', 'message'] },
  'unknown-route': { needs: ['call'], takes: ['target'] },
  'drop-request': { needs: ['call'], takes: ['target'] },
  'drop-reply': { needs: ['call'], takes: ['target'] },
  'land-late': { needs: ['call', 'by'], takes: ['target'] },
  'slow-reply': { needs: ['call', 'by'], takes: ['target'] },
  'slow-transition': { needs: ['by'], takes: ['target'] },

  'lock-server': { takes: ['target'] },
  'fail-boot': { takes: ['target', 'message'] },
  'hold-server': { needs: ['status', 'by'], takes: ['target'] },
  'fail-resize': { takes: ['target'] },
  'fail-detach': { takes: ['target'] },
  'fail-attach': { takes: ['target'] },
  'down-cell': { takes: ['target'] },
  'fail-volume': { takes: ['target'] },
  'fail-volume-delete': { takes: ['target'] },

  'linger-delete': { needs: ['by'], takes: ['target'] },

  'fail-load-balancer': { takes: ['target'] },
  'fail-image-import': { takes: ['target'] },
  'image-in-use': { takes: ['target'] },
} as const satisfies Record<string, KindSpec>;

export type FaultKind = keyof typeof FAULT_KINDS;

export interface FaultSpec {
  readonly kind: FaultKind;
  /** Names of calls; `*` stands for any text: `nova.detachVolume`, `neutron.create*`. */
  readonly call?: string | readonly string[];
  /** The name or id of the object, with `*` as above. By default, any. */
  readonly target?: string;
  /** Starts at this occasion, counting from 1. Alone, it fires just that once. */
  readonly nth?: number;
  readonly times?: number;
  /** Lasts this long from when it first fires. */
  readonly for?: Duration;
  readonly probability?: number;
  /** An HTTP status, or the status that an object is held in. */
  readonly status?: number | string;
  readonly message?: string;
  /** The body of a proxy's reply; by default `html`. */
  readonly format?: (typeof PROXY_FORMATS)[number];
  /** The service's own name for the error, such as `PortInUse`. */
  readonly type?: string;
  /** Seconds. */
  readonly retryAfter?: number;
  /** How long it delays or holds something. */
  readonly by?: Duration;
}

/** How this cloud differs from the default one. */
export interface Settings extends Declarations {
  /** For every project without its own: `{ 'nova.instances': 2 }`. */
  readonly quotas?: Readonly<Record<string, number>>;
  readonly tokenLifetime?: Duration;
  readonly pageSize?: number;
  readonly missingServices?: readonly string[];
  /** Aliases of Neutron extensions. */
  readonly missingExtensions?: readonly string[];
  /** The latest that a service offers: `{ nova: '2.50' }`. */
  readonly microversions?: Readonly<Record<string, string>>;
  /** Nova keeps deleted servers as SOFT_DELETED until they are forced out. */
  readonly softDelete?: boolean;
  /** `current` offers the latest microversions, and makes Neutron check a new quota against what is in use. */
  readonly release?: 'zed' | 'current';
  /** With `ovn`, a network has OVN's metadata port in place of a DHCP port. */
  readonly networkBackend?: 'agents' | 'ovn';
  /** Ceph's `rgw` accepts only account keys for temporary URLs, and has no versioned containers. */
  readonly objectStore?: 'swift' | 'rgw';
  /** A Glance with a `single` store does not mark an image whose import has failed. */
  readonly imageStore?: 'multiple' | 'single';
  /** As on Ceph RBD, servers and volumes are clones of their image, which cannot be deleted before them. */
  readonly clonesImages?: boolean;
  /** False if guests run no QEMU agent, so that Nova cannot change their passwords. */
  readonly guestAgent?: boolean;
}

const UNITS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** `NaN` if it is not a duration. */
export function milliseconds(duration: Duration): number {
  if (typeof duration === 'number') return duration;
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?(ms|s|m|h)$/.exec(duration) ?? [];
  return Number(amount) * (UNITS[unit] ?? Number.NaN);
}
