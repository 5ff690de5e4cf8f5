import { type Edge, type EdgeProps, Handle, type Node, type NodeProps, Position, ViewportPortal } from '@xyflow/react';
import { createContext, memo, type ReactNode, use } from 'react';
import { Icon } from '../components/icon.tsx';
import { Meter } from '../components/status.tsx';
import { count } from '../lib/format.ts';
import { groupBy } from '../lib/group-by.ts';
import { countTones, resourceTone, statusDetail, statusText, TONES, type Tone } from '../lib/status.ts';
import { ResourceLink } from '../stack/resource-link.tsx';
import type { Item } from './items.ts';
import type { Point } from './layout.ts';

export type ItemNode = Node<{ item: Item; isOpen: boolean }, 'item'>;
export type ArrowEdge = Edge<{ points: readonly Point[]; isHighlighted: boolean }, 'arrow'>;

export const ToggleContext = createContext<(key: string, open: boolean) => void>(() => undefined);

const UUID = / [\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g;

function itemTone({ resource, inside }: Item): Tone {
  if (resource) return resourceTone(resource);
  const counts = countTones(inside);
  return TONES.find((tone) => counts[tone] > 0) ?? 'idle';
}

function ItemShape({ data: { item, isOpen } }: NodeProps<ItemNode>): ReactNode {
  const { key, name, type, resource, inside } = item;
  const toggle = use(ToggleContext);

  const tone = itemTone(item);
  // A closed nested stack shows why it failed, because the member that failed is out of sight.
  const hasDetail = inside.length === 0 ? tone !== 'done' : tone === 'failed' && !isOpen;
  const remark = resource && hasDetail ? statusDetail(resource) : '';
  const label = (
    <>
      <Icon name={tone} />
      <b className="clip">{name}</b>
      <small className="clip" title={remark || type}>
        {remark.replace(UUID, '') || type.split('::').at(-1)}
      </small>
      {resource && <span className="visually-hidden">{statusText(resource.resource_status)}</span>}
    </>
  );
  return (
    <div className="item" data-tone={tone} data-open={isOpen} data-key={key}>
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <Handle type="source" position={Position.Right} isConnectable={false} />
      <div className="face">
        {resource ? <ResourceLink path={resource.path}>{label}</ResourceLink> : <span>{label}</span>}
        {inside.length > 0 && (
          <button
            type="button"
            className="nopan"
            aria-expanded={isOpen}
            aria-label={`${isOpen ? 'Close' : 'Open'} ${name}, ${count(inside.length, 'resource')}`}
            onClick={() => toggle(key, !isOpen)}
          >
            {inside.length.toLocaleString('en')}
            <Icon name={isOpen ? 'minus' : 'plus'} />
          </button>
        )}
      </div>
      {inside.length > 0 && !isOpen && <Meter counts={countTones(inside)} />}
    </div>
  );
}

/** An SVG path that is horizontal at each point and ends in an arrowhead. */
function curveThrough(points: readonly Point[]): string {
  const steps = points.map(({ x, y }, at) => {
    const last = points[at - 1];
    if (!last) return `M${x} ${y}`;
    const middle = (last.x + x) / 2;
    return `C${middle} ${last.y} ${middle} ${y} ${x} ${y}`;
  });
  return `${steps.join('')}m-6 -4l6 4l-6 4`;
}

function ArrowShape({ data }: EdgeProps<ArrowEdge>): ReactNode {
  return <path className="arrow" data-highlighted={data?.isHighlighted} d={curveThrough(data?.points ?? [])} />;
}

/** The zoomed-out view of a large graph: one SVG path for each state, instead of thousands of unreadable boxes. */
export const Overview = memo(function Overview({ nodes }: { nodes: readonly ItemNode[] }): ReactNode {
  const outline = ({ position: { x, y }, width = 0, height }: ItemNode): string =>
    `M${x} ${y}h${width}v${height}h${-width}z`;
  const byLook = groupBy(nodes, ({ data }) => (data.isOpen ? 'open' : itemTone(data.item)));
  return (
    <ViewportPortal>
      <svg className="overview" role="img" aria-label="All boxes from afar; zoom in to read them">
        {Array.from(byLook, ([look, like]) => (
          <path key={look} data-tone={look} d={like.map(outline).join('')} />
        ))}
      </svg>
    </ViewportPortal>
  );
});

export const NODE_TYPES = { item: memo(ItemShape) };
export const EDGE_TYPES = { arrow: memo(ArrowShape) };
