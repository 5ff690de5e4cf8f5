import { useReactFlow } from '@xyflow/react';
import { type RefObject, useEffect, useEffectEvent, useRef } from 'react';
import type { Box, Layout, Size } from './layout.ts';

const MARGIN = 24;
/** Below this, names cannot be read, and a part of the graph is shown instead of all. */
export const LEGIBLE_ZOOM = 0.5;
const PART_ZOOM = 0.8;
export const LEAST_ZOOM = 0.05;

export interface Camera {
  fit(): void;
  pan(dx: number, dy: number): void;
  /** Moves only if the box's heading is out of sight. */
  reveal(key: string | undefined): void;
  /** The user has taken over, so changes to the graph no longer move the view. */
  release(): void;
  /** Keeps this box in sight through the next change of layout. */
  follow(key: string): void;
}

export function useCamera(frame: RefObject<HTMLElement | null>, layout: Layout, selected: string | undefined): Camera {
  const { getViewport, setViewport } = useReactFlow();
  const isManual = useRef(false);
  const followed = useRef<string>(undefined);
  const room = (): Size => ({ width: frame.current?.clientWidth ?? 0, height: frame.current?.clientHeight ?? 0 });
  const boxOf = (key: string | undefined): Box | undefined => layout.boxes.find((box) => box.key === key);

  const fitting = (): number =>
    Math.min(1, (room().width - 2 * MARGIN) / layout.width, (room().height - 2 * MARGIN) / layout.height);

  /** Centres the graph on each axis where it fits, and otherwise shows its top or left edge. */
  function placement(zoom: number): { x: number; y: number; zoom: number } {
    const offset = (side: keyof Size): number => Math.max(MARGIN, (room()[side] - layout[side] * zoom) / 2);
    return { x: offset('width'), y: offset('height'), zoom };
  }

  function showing(box: Box | undefined, view = getViewport()): typeof view {
    if (!box) return view;
    const offset = (axis: 'x' | 'y', side: keyof Size): number => {
      const [start, length] = [box[axis] * view.zoom, Math.min(box[side] * view.zoom, room()[side] - 2 * MARGIN)];
      const isInSight = view[axis] + start >= 0 && view[axis] + start + length <= room()[side];
      return isInSight ? view[axis] : (room()[side] - length) / 2 - start;
    };
    return { ...view, x: offset('x', 'width'), y: offset('y', 'height') };
  }

  const adjust = useEffectEvent((): void => {
    const zoom = fitting() >= LEGIBLE_ZOOM ? fitting() : PART_ZOOM;
    const key = followed.current ?? selected;
    followed.current = undefined;
    const stays = isManual.current && (key === undefined || getViewport().zoom >= LEGIBLE_ZOOM);
    void setViewport(showing(boxOf(key), stays ? getViewport() : placement(zoom)));
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new observer reports at once, which these must cause
  useEffect(() => {
    const observer = new ResizeObserver(() => adjust());
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, [frame, layout, selected]);

  const release = (): void => {
    isManual.current = true;
  };
  return {
    release,
    fit() {
      isManual.current = fitting() < LEGIBLE_ZOOM;
      void setViewport(placement(Math.max(LEAST_ZOOM, fitting())));
    },
    pan(dx, dy) {
      const { x, y, zoom } = getViewport();
      release();
      void setViewport({ x: x + dx, y: y + dy, zoom });
    },
    reveal: (key) => void setViewport(showing(boxOf(key))),
    follow(key) {
      followed.current = key;
    },
  };
}
