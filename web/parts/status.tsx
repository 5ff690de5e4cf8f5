import type { ReactNode } from 'react';
import { statusText, type Tally, TONES, tallyText, toneOf } from '../lib/status.ts';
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
export function Meter({ tally }: { tally: Tally }): ReactNode {
  const order = [...TONES.filter((tone) => tone !== 'idle').reverse(), 'idle' as const];
  return (
    <span className="meter" role="img" aria-label={tallyText(tally)} title={tallyText(tally)}>
      {order.map((tone) => tally[tone] > 0 && <span key={tone} data-tone={tone} style={{ flexGrow: tally[tone] }} />)}
    </span>
  );
}
