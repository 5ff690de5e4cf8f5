import { layout as dagre, Graph } from '@dagrejs/dagre';
import { groupBy } from '../lib/group-by.ts';
import { type Item, ranksOf } from './items.ts';

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Size {
  readonly width: number;
  readonly height: number;
}

export interface Box extends Point, Size {
  readonly key: string;
  readonly depth: number;
}

export interface Arrow {
  readonly from: string;
  readonly to: string;
  readonly depth: number;
  readonly points: readonly Point[];
}

export interface Layout extends Size {
  readonly boxes: readonly Box[];
  readonly arrows: readonly Arrow[];
}

/** Where the top left corners of one stack's items are, and the points that its arrows pass through. */
interface Arrangement {
  readonly corners: ReadonlyMap<string, Point>;
  bends(from: string, to: string): readonly Point[];
}

type Sized = Item & Size;

const NODE: Size = { width: 196, height: 56 };
const GAP = { rank: 44, node: 14 };
const PADDING = 14;
/** Beyond these, dagre would hold the page up for seconds. */
const DAGRE_LIMITS = { items: 60, arrows: 150 };

function arrangeWithDagre(items: readonly Sized[]): Arrangement {
  const graph = new Graph();
  graph.setGraph({ rankdir: 'LR', ranksep: GAP.rank, nodesep: GAP.node, edgesep: 8 });
  for (const { key, width, height } of items) graph.setNode(key, { width, height });
  for (const { key, needs } of items) for (const need of needs) graph.setEdge(need, key, {});
  dagre(graph);
  const corner = ({ key, width, height }: Sized): Point => {
    const { x, y } = graph.node(key) as Point;
    return { x: x - width / 2, y: y - height / 2 };
  };
  const centre = (key: string): Point => graph.node(key) as Point;
  const ranks = groupBy(items, ({ key }) => centre(key).x);
  /** An arrow runs level through the whole width of a rank, and turns only between ranks. */
  const across = ({ x, y }: Point): Point[] => {
    const reach = Math.max(...(ranks.get(x) ?? []).map(({ width }) => width / 2));
    return reach > 0 ? [x - reach, x + reach].map((side) => ({ x: side, y })) : [];
  };
  return {
    corners: new Map(items.map((item) => [item.key, corner(item)])),
    bends(from, to) {
      const { points } = graph.edge(from, to) as { points: Point[] };
      return [centre(from), ...points.slice(1, -1), centre(to)].flatMap(across).slice(1, -1);
    },
  };
}

/** Each rank as a block of columns, in linear time. */
function arrangeInBlocks(items: readonly Sized[]): Arrangement {
  const ranks = ranksOf(items);
  const corners = new Map<string, Point>();
  let x = 0;
  for (const [, block] of [...groupBy(items, ({ key }) => ranks.get(key) ?? 0)].sort(([a], [b]) => a - b)) {
    const area = block.reduce((sum, { width, height }) => sum + (width + GAP.node) * (height + GAP.node), 0);
    const tallest = Math.max(Math.sqrt(area / 2), 4 * NODE.height);
    let [y, widest] = [0, 0];
    for (const { key, width, height } of block) {
      if (y > tallest) [x, y, widest] = [x + widest + GAP.node, 0, 0];
      corners.set(key, { x, y });
      y += height + GAP.node;
      widest = Math.max(widest, width);
    }
    x += widest + GAP.rank;
  }
  return { corners, bends: () => [] };
}

const moved = <T extends Point>(point: T, by: Point): T => ({ ...point, x: point.x + by.x, y: point.y + by.y });

/** Lays out each open item's members inside it, and then the items themselves, from left to right. */
export function layOut(items: readonly Item[], open: ReadonlySet<string>, depth = 0): Layout {
  const inner = new Map(
    items.filter(({ key }) => open.has(key)).map(({ key, members }) => [key, layOut(members, open, depth + 1)]),
  );
  const sized = items.map((item): Sized => {
    const { width = 0, height } = inner.get(item.key) ?? {};
    if (height === undefined) return { ...item, ...NODE };
    return { ...item, width: width + 2 * PADDING, height: height + NODE.height + PADDING };
  });
  const links = items.flatMap(({ key, needs }) => needs.map((need) => [need, key] as const));
  const isFine = links.length > 0 && links.length <= DAGRE_LIMITS.arrows && items.length <= DAGRE_LIMITS.items;
  const { corners, bends } = isFine ? arrangeWithDagre(sized) : arrangeInBlocks(sized);
  const own = new Map(
    sized.map(({ key, width, height }) => [key, { key, width, height, depth, ...(corners.get(key) as Point) }]),
  );

  const boxes: Box[] = [];
  const arrows = links.map(([from, to]): Arrow => {
    const [source, target] = [own.get(from) as Box, own.get(to) as Box];
    const start = { x: source.x + source.width, y: source.y + source.height / 2 };
    return { from, to, depth, points: [start, ...bends(from, to), { x: target.x, y: target.y + target.height / 2 }] };
  });
  // In reading order, which is also the order of the Tab key.
  for (const box of [...own.values()].sort((a, b) => a.x - b.x || a.y - b.y)) {
    const origin = moved({ x: PADDING, y: NODE.height }, box);
    const members = inner.get(box.key);
    boxes.push(box);
    for (const member of members?.boxes ?? []) boxes.push(moved(member, origin));
    for (const arrow of members?.arrows ?? [])
      arrows.push({ ...arrow, points: arrow.points.map((point) => moved(point, origin)) });
  }
  const lowestBend = arrows.reduce((most, { points }) => Math.max(most, ...points.map(({ y }) => y)), 0);
  return {
    boxes,
    arrows,
    width: boxes.reduce((most, { x, width }) => Math.max(most, x + width), 0),
    height: boxes.reduce((most, { y, height }) => Math.max(most, y + height), lowestBend),
  };
}
