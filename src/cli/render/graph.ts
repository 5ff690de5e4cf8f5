import { oneLine } from './text.ts';

export interface GraphNode {
  /** Resource names from the root stack down. */
  readonly path: readonly string[];
  readonly type: string;
  /** Names of resources in the same stack. */
  readonly depends_on: readonly string[];
  readonly status?: string;
}

interface Syntax {
  readonly opening: readonly string[];
  readonly closing: readonly string[];
  node(id: string, label: readonly string[]): string;
  group(id: string, label: readonly string[], members: readonly string[]): string[];
  edge(from: End, to: End): string;
}

interface End {
  readonly id: string;
  readonly isGroup: boolean;
}

const inset = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

const mermaidLabel = (lines: readonly string[]): string =>
  `["${lines.map((line) => line.replace(/["#&<>`]/g, (sign) => `#${sign.charCodeAt(0)};`)).join('<br/>')}"]`;
const dotLabel = (lines: readonly string[]): string =>
  `label="${lines.map((line) => line.replace(/["\\]/g, '\\$&')).join('\\n')}"`;

const SYNTAXES: Record<'mermaid' | 'dot', Syntax> = {
  mermaid: {
    opening: ['flowchart LR'],
    closing: [],
    node: (id, label) => id + mermaidLabel(label),
    group: (id, label, members) => [`subgraph ${id}${mermaidLabel([label.join(' · ')])}`, ...inset(members), 'end'],
    edge: (from, to) => `${from.id} --> ${to.id}`,
  },
  dot: {
    opening: ['digraph stack {', '  rankdir=LR; compound=true; node [shape=box, style=rounded];'],
    closing: ['}'],
    node: (id, label) => `${id} [${dotLabel(label)}];`,
    // An edge cannot end at a cluster, only at a node inside it, from where it is clipped.
    group: (id, label, members) => [
      `subgraph cluster_${id} {`,
      ...inset([`${dotLabel(label)};`, `${id} [shape=point, style=invis];`, ...members]),
      '}',
    ],
    edge: (from, to) => {
      const clips = [from.isGroup && `ltail=cluster_${from.id}`, to.isGroup && `lhead=cluster_${to.id}`].filter(
        Boolean,
      );
      return `${from.id} -> ${to.id}${clips.length > 0 ? ` [${clips.join(', ')}]` : ''};`;
    },
  },
};

/** Arrows run from what is made first to what needs it. Nested stacks are boxes around their members. */
export function renderGraph(nodes: readonly GraphNode[], format: keyof typeof SYNTAXES): string {
  const syntax = SYNTAXES[format];
  const key = (path: readonly string[]): string => JSON.stringify(path);
  const ids = new Map(nodes.map(({ path }, at) => [key(path), `r${at}`]));
  const members = new Map<string, GraphNode[]>();
  for (const node of nodes) {
    const parent = key(node.path.slice(0, -1));
    if (!members.get(parent)?.push(node)) members.set(parent, [node]);
  }
  const end = (path: readonly string[]): End => ({ id: ids.get(key(path)) ?? '', isGroup: members.has(key(path)) });

  const draw = (parent: readonly string[]): string[] =>
    (members.get(key(parent)) ?? []).flatMap(({ path, type, status }) => {
      const { id, isGroup } = end(path);
      const label = [path.at(-1) ?? '', type, ...(status ? [status] : [])].map(oneLine);
      return isGroup ? syntax.group(id, label, draw(path)) : [syntax.node(id, label)];
    });
  const edges = nodes.flatMap(({ path, depends_on }) =>
    depends_on
      .map((name) => end(path.with(-1, name)))
      .filter(({ id }) => id !== '')
      .map((needed) => syntax.edge(needed, end(path))),
  );
  return [...syntax.opening, ...inset([...draw([]), ...edges]), ...syntax.closing].join('\n');
}
