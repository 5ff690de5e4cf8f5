import type { ChangeOptions } from '../../src/app/stacks.ts';
import type { ResourceInfo } from '../../src/app/views.ts';
import { READERS } from './cloud-readers.ts';
import type { TemplateBuilder } from './design/template-builder.ts';
import { type Orders, STACK, type Surroundings } from './orders.ts';

const pathOf = ({ path }: ResourceInfo): string => path.join('/');

/** The generator renames a resource or a nested stack by putting `new_` before its name. */
const originalOf = (path: string): string => path.replaceAll('new_', '');

/** Moves, imports and protects resources. */
export class Reorganiser {
  readonly #around: Surroundings;
  readonly #orders: Orders;

  constructor(around: Surroundings, orders: Orders) {
    this.#around = around;
    this.#orders = orders;
  }

  /** Options for an `up` to this design that keep most of the resources which it renames. */
  async movesFor(design: TemplateBuilder): Promise<Pick<ChangeOptions, 'moves' | 'detectMoves'>> {
    const { dice, count } = this.#around;
    if (dice.chance(0.2)) return { detectMoves: true };
    const present = (await this.#resources()).map(pathOf);
    const wanted = design.resources().map(({ path }) => path.replaceAll('.', '/'));
    const moves = wanted.flatMap((path) => {
      const old = present.find((other) => originalOf(other) === originalOf(path) && !wanted.includes(other));
      return old && !present.includes(path) && dice.chance(0.8) ? [[old, path] as const] : [];
    });
    if (moves.length > 0) count('up with moves');
    return { moves: Object.fromEntries(moves) };
  }

  async protect(): Promise<void> {
    const { auditor, trace } = this.#around;
    const resource = await this.#pickObject();
    if (!resource) return;
    trace?.(`protect ${pathOf(resource)}`);
    const refusal = await this.#orders.attempt((stacks) =>
      stacks.protect(STACK, { paths: [pathOf(resource)], isProtected: true }),
    );
    if (!refusal) auditor.protectedIds.add(resource.physical_resource_id);
  }

  /** Returns what went wrong. */
  async unprotect(): Promise<string[]> {
    const { auditor } = this.#around;
    const resources = await this.#resources();
    const lost = [...auditor.protectedIds].filter(
      (id) => !resources.some((each) => each.protected && each.physical_resource_id === id),
    );
    auditor.protectedIds.clear();
    const paths = resources.filter((each) => each.protected).map(pathOf);
    const refusal =
      paths.length > 0 &&
      (await this.#orders.attempt((stacks) => stacks.protect(STACK, { paths, isProtected: false })));
    return [...lost.map((id) => `${id} has lost its protection`), ...(refusal ? [refusal.message] : [])];
  }

  /** Lets go of a resource and imports it again, as often as the cloud's trouble has that refused. */
  async forgetAndImport(design: number): Promise<void> {
    const { world, trace, count } = this.#around;
    const orders = this.#orders;
    const resource = await this.#pickObject();
    if (!resource || resource.protected) return;
    const path = pathOf(resource);
    const isThere = async (): Promise<boolean> => {
      await world.command((stacks) => stacks.wait(STACK));
      return (await this.#resources()).some(
        (each) => each.physical_resource_id === resource.physical_resource_id && pathOf(each) === path,
      );
    };
    trace?.(`forget ${path}`);
    await orders.attempt(async (stacks) =>
      orders.apply(await orders.approve(() => stacks.proposeForget(STACK, [path]))),
    );
    const imports = { [path]: resource.physical_resource_id };
    for (let attempts = 0; !(await isThere()); attempts++) {
      if (attempts === 5) throw new Error(`${path} could not be imported`);
      trace?.(`import ${path}`);
      count('import');
      await orders.attempt(async (stacks) =>
        orders.apply(await orders.approve(() => orders.proposeUp(stacks, design, { imports })), design),
      );
    }
  }

  async #resources(): Promise<ResourceInfo[]> {
    if (!(await this.#orders.stack())) return [];
    const all = await this.#around.world.command((stacks) => stacks.resources(STACK, { nestedDepth: 10 }));
    return all.filter(({ physical_resource_id }) => physical_resource_id);
  }

  /** A key pair is left out because its id may be a secret, which the stack does not show. */
  async #pickObject(): Promise<ResourceInfo | undefined> {
    const objects = (await this.#resources()).filter(
      ({ resource_type: type }) => type in READERS && !type.endsWith('KeyPair'),
    );
    return objects.length > 0 ? this.#around.dice.pick(objects) : undefined;
  }
}
