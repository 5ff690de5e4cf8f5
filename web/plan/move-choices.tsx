import type { ReactNode } from 'react';
import type { PlanSummary } from '../../src/api/dashboard/protocol.ts';
import { Notice } from '../components/states.tsx';

/** New paths by old path. */
export type Moves = Readonly<Record<string, string>>;

interface Props {
  readonly suggested: PlanSummary['suggestedMoves'];
  readonly chosen: Moves;
  onChange(moves: Moves): void;
}

/** Offers to keep an object under a new name, where the plan would delete it and make another. */
export function MoveChoices({ suggested = [], chosen, onChange }: Props): ReactNode {
  const offers = [
    ...Object.entries(chosen).map(([from, to]) => ({ from, to, certain: true, isChosen: true })),
    ...suggested.map(({ from, to, certain }) => ({ from: from.join('/'), to: to.join('/'), certain, isChosen: false })),
  ];
  if (offers.length === 0) return null;
  const without = (from: string): Moves => Object.fromEntries(Object.entries(chosen).filter(([old]) => old !== from));
  const isCertain = ({ certain }: { certain: boolean }): boolean => certain;
  const all = Object.fromEntries(offers.filter(isCertain).map(({ from, to }) => [from, to]));
  return (
    <Notice tone="warning">
      <div className="grow moves">
        <p>
          <b>Renamed?</b> A move keeps the object, instead of deleting it and making a new one.{' '}
          {suggested.filter(isCertain).length > 1 && (
            <button type="button" className="link" onClick={() => onChange(all)}>
              Move all that are alike
            </button>
          )}
        </p>
        {offers.map(({ from, to, certain, isChosen }) => (
          <label className="check" key={`${from}\n${to}`}>
            <input
              type="checkbox"
              checked={isChosen}
              onChange={() => onChange(isChosen ? without(from) : { ...chosen, [from]: to })}
            />{' '}
            Move {from} to {to} {!certain && <span className="muted">(they differ, or another matches too)</span>}
          </label>
        ))}
      </div>
    </Notice>
  );
}
