import { Position, ReactFlow, ReactFlowProvider, useReactFlow } from '@xyflow/react';
import { type FocusEvent, type KeyboardEvent, type ReactNode, use, useMemo, useRef, useState } from 'react';
import { IconButton } from '../components/icon.tsx';
import type { LiveStack } from '../stack/live.ts';
import { RouteContext } from '../stack/resource-link.tsx';
import { LEAST_ZOOM, LEGIBLE_ZOOM, useCamera } from './camera.ts';
import { type Item, itemsOf } from './items.ts';
import { layOut } from './layout.ts';
import { type ArrowEdge, EDGE_TYPES, type ItemNode, NODE_TYPES, Overview, ToggleContext } from './shapes.tsx';

/** A nested stack begins open if it holds no more than this, and has few neighbours. */
const SMALL = { inside: 8, neighbours: 16 };
/** With more boxes than this, only those in sight are drawn. */
const MANY_BOXES = 150;

const EMPTY: never[] = [];
const STEP = 80;
const PANS: Readonly<Record<string, readonly [number, number]>> = {
  ArrowLeft: [STEP, 0],
  ArrowRight: [-STEP, 0],
  ArrowUp: [0, STEP],
  ArrowDown: [0, -STEP],
};

function visibleItems(items: readonly Item[], isOpen: (item: Item, neighbours: number) => boolean): [Item, boolean][] {
  return items.flatMap((item): [Item, boolean][] =>
    item.members.length > 0 && isOpen(item, items.length)
      ? [[item, true], ...visibleItems(item.members, isOpen)]
      : [[item, false]],
  );
}

function Canvas({ live: { resources } }: { live: LiveStack }): ReactNode {
  const selected = use(RouteContext).resource;
  const [toggled, setToggled] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [viewport, setViewport] = useState({ x: 0, y: 0, zoom: 1 });
  const frame = useRef<HTMLDivElement>(null);
  const { zoomIn, zoomOut } = useReactFlow();
  const items = useMemo(() => itemsOf(resources), [resources]);
  const visible = useMemo(() => {
    const wanted = resources.get(selected ?? '');
    const isOpen = ({ key, inside }: Item, neighbours: number): boolean =>
      toggled.get(key) ??
      ((inside.length <= SMALL.inside && neighbours <= SMALL.neighbours) || (!!wanted && inside.includes(wanted)));
    return visibleItems(items, isOpen);
  }, [items, toggled, resources, selected]);

  const shape = useMemo(
    () => JSON.stringify(visible.map(([{ key, needs }, isOpen]) => [key, needs, isOpen])),
    [visible],
  );
  // biome-ignore lint/correctness/useExhaustiveDependencies: a change of state alone moves nothing
  const layout = useMemo(
    () => layOut(items, new Set(visible.flatMap(([{ key }, isOpen]) => (isOpen ? key : [])))),
    [shape],
  );
  const camera = useCamera(frame, layout, selected);

  const nodes = useMemo(() => {
    const data = new Map(visible.map(([item, isOpen]) => [item.key, { item, isOpen }]));
    return layout.boxes.map(({ key: id, x, y, width, height, depth }): ItemNode => {
      const handles = [
        { type: 'target', position: Position.Left, x: 0, y: height / 2 },
        { type: 'source', position: Position.Right, x: width, y: height / 2 },
      ] as const;
      const placed = { position: { x, y }, width, height, measured: { width, height }, zIndex: 2 * depth + 1 };
      return { id, type: 'item', data: data.get(id) as ItemNode['data'], handles: [...handles], ...placed };
    });
  }, [layout, visible]);
  const edges = useMemo(
    () =>
      layout.arrows.map(({ from: source, to: target, depth, points }): ArrowEdge => {
        const data = { points, isHighlighted: source === selected || target === selected };
        return { id: `${source} ${target}`, type: 'arrow', source, target, zIndex: 2 * depth, data };
      }),
    [layout, selected],
  );

  const isFar = nodes.length > MANY_BOXES && viewport.zoom < LEGIBLE_ZOOM;

  const toggle = (key: string, open: boolean): void => {
    camera.follow(key);
    setToggled(new Map(toggled).set(key, open));
  };
  const zoom = (how: () => unknown) => (): void => {
    camera.release();
    how();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = PANS[event.key];
    if (!step || event.altKey) return;
    event.preventDefault();
    camera.pan(...step);
  };
  const onFocus = ({ target }: FocusEvent<HTMLElement>): void => {
    if (target.matches(':focus-visible')) camera.reveal(target.closest<HTMLElement>('.item')?.dataset.key);
  };
  return (
    <div
      className="graph"
      ref={frame}
      role="application"
      aria-label="Dependency graph"
      onKeyDown={onKeyDown}
      onFocus={onFocus}
    >
      <div className="zoom card">
        <IconButton icon="plus" label="Zoom in" onClick={zoom(zoomIn)} />
        <IconButton icon="minus" label="Zoom out" onClick={zoom(zoomOut)} />
        <IconButton icon="fit" label="Show all" onClick={camera.fit} />
      </div>
      <ToggleContext value={toggle}>
        <ReactFlow
          nodes={isFar ? EMPTY : nodes}
          edges={isFar ? EMPTY : edges}
          viewport={viewport}
          onViewportChange={setViewport}
          nodeTypes={NODE_TYPES}
          edgeTypes={EDGE_TYPES}
          nodesDraggable={false}
          nodesConnectable={false}
          nodesFocusable={false}
          edgesFocusable={false}
          elementsSelectable={false}
          disableKeyboardA11y
          panActivationKeyCode={null}
          deleteKeyCode={null}
          zIndexMode="manual"
          minZoom={LEAST_ZOOM}
          maxZoom={1.5}
          zoomOnDoubleClick={false}
          onlyRenderVisibleElements={nodes.length > MANY_BOXES}
          onMove={(event) => event && camera.release()}
        >
          {isFar && <Overview nodes={nodes} />}
        </ReactFlow>
      </ToggleContext>
    </div>
  );
}

export function Graph({ live }: { live: LiveStack }): ReactNode {
  return (
    <ReactFlowProvider>
      <Canvas live={live} />
    </ReactFlowProvider>
  );
}
