import type { Cloud } from '../../openstack/cloud.ts';
import { ANY, type OrderingView } from '../../provider/ordering.ts';
import type { LeafType } from '../../provider/resource-type.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { own } from '../source/properties.ts';
import { KeyIndex } from './key-index.ts';

/** An object as its type's `ordering` sees it. */
export interface Declarer {
  readonly type: LeafType;
  readonly self: string;
  /** More than one set if an update began and did not end. */
  readonly properties: readonly JsonObject[];
}

/** What the objects of one tree hold, provide and need, indexed across all its nested stacks. */
export class Declarations<N> {
  readonly holders: KeyIndex<N>;
  readonly providers: KeyIndex<N>;
  readonly users: KeyIndex<N>;
  readonly #find: (id: string) => Declarer | undefined;

  constructor(
    nodes: readonly N[],
    describe: (node: N) => Declarer | undefined,
    find: (id: string) => Declarer | undefined,
  ) {
    this.#find = find;
    this.holders = new KeyIndex(nodes, (node) => this.keys('holds', describe(node)));
    this.providers = new KeyIndex(nodes, (node) => this.keys('provides', describe(node)));
    this.users = new KeyIndex(nodes, (node) => this.keys('needs', describe(node)));
  }

  invalidate(node: N): void {
    for (const index of [this.holders, this.providers, this.users]) index.invalidate(node);
  }

  keys(declaration: 'holds' | 'provides' | 'needs', declarer: Declarer | undefined): string[] {
    const declare = declarer?.type.ordering?.[declaration];
    if (!declare) return [];
    const view: OrderingView = {
      self: declarer.self,
      peer: (id) => {
        const found = typeof id === 'string' ? this.#find(id) : undefined;
        return found && { type: found.type.type, properties: found.properties[0] ?? {} };
      },
      provided: (key) => this.providers.matching(key).map(([, provided]) => provided),
    };
    return declarer.properties.flatMap((properties) => declare(properties, view));
  }

  /** The nodes whose exclusive keys exclude any of those that an object of this type wants, each with those keys. */
  async rivals(
    { ordering }: LeafType,
    wanted: readonly string[],
    cloud: Cloud,
    isCandidate: (node: N) => boolean,
  ): Promise<Map<N, string[]>> {
    const rivals = new Map<N, string[]>();
    for (const key of wanted) {
      const clashes =
        ordering?.clashes && (own(ordering.clashes, key.split(':', 1)[0] as string) ?? ordering.clashes[ANY]);
      for (const [node, held] of clashes ? this.holders.sameKind(key) : this.holders.matching(key)) {
        if (!isCandidate(node) || rivals.get(node)?.includes(held)) continue;
        if (held === key || (await clashes?.(held, key, cloud))) rivals.set(node, [...(rivals.get(node) ?? []), held]);
      }
    }
    return rivals;
  }
}
