import type { ReactNode } from 'react';
import { describeCounts, statusText, TONES, type ToneCounts, toneOf } from '../lib/status.ts';
import { Icon } from './icon.tsx';

export function Status({ status }: { status: string }): ReactNode {
  const tone = toneOf(status);
  return (
    <span className="status" data-tone={tone}>
      <Icon name={tone} />
      {statusText(status)}
    </span>
  );
}

/** The shares of resources in each state. */
export function Meter({ counts }: { counts: ToneCounts }): ReactNode {
  const order = [...TONES.filter((tone) => tone !== 'idle').reverse(), 'idle' as const];
  return (
    <span className="meter" role="img" aria-label={describeCounts(counts)} title={describeCounts(counts)}>
      {order.map((tone) => counts[tone] > 0 && <span key={tone} data-tone={tone} style={{ flexGrow: counts[tone] }} />)}
    </span>
  );
}
