import type { Instance, Move, MoveBatch, ResourcePath, StackState, Transfer } from '../../../engine/index.ts';
import {
  inProgress,
  instancesAt,
  isAtOrBelow,
  offerIsOpen,
  pathOf,
  pathText,
  type Tree,
} from '../../../engine/index.ts';
import type { Diagnostic } from '../../../template/diagnostics/diagnostic.ts';
import { refuseFor } from '../../errors.ts';
import { sameScope } from '../../services.ts';
import type { Session } from '../../session.ts';
import type { PathRequest } from './requests.ts';
import { noSuchResource, parsePath, refuseRequest } from './requests.ts';

// Works out which of the requested moves are still to be made, and checks them against the stacks as they are.

interface Requested extends Move {
  readonly request: PathRequest;
  /** The name of the stack that it comes from, if that is another one. */
  readonly stack?: string;
}

export interface ResolvedMoves {
  readonly moves: MoveBatch;
  readonly transfers: readonly { readonly transfer: Transfer; readonly source: Tree }[];
  readonly warnings: readonly Diagnostic[];
}

const hasObject = (tree: Tree, path: ResourcePath): boolean => instancesAt(tree, path).some(({ mayExist }) => mayExist);

const isSameMove = (a: Move, b: Move): boolean =>
  pathText(a.from) === pathText(b.from) && pathText(a.to) === pathText(b.to);

const cannot = ({ request }: Requested, why: string): never =>
  refuseRequest(request, `Cannot move ${request.key} to ${request.value}: ${why}`);

/** A resource's name may contain a colon, so the text before one is a stack's name only if no resource has that name. */
function parse(tree: Tree, request: PathRequest): Requested {
  const to = parsePath(request.value);
  const [, stack, rest = ''] = /^([a-zA-Z][\w.-]*):(.+)$/s.exec(request.key) ?? [];
  if (stack === undefined || hasObject(tree, parsePath(request.key)))
    return { request, from: parsePath(request.key), to };
  return { request, from: parsePath(rest), to, stack: stack === tree.root.state.name ? undefined : stack };
}

/** Follows `a: b` and `b: c` to `c`, where the stack has only `a`: entries add up in a file over time. */
function chained(tree: Tree, move: Requested, all: readonly Requested[]): Requested {
  const seen = new Set([move]);
  for (let last = move; ; ) {
    const next = all.find(({ from, stack }) => stack === undefined && pathText(from) === pathText(last.to));
    if (!next || seen.has(next) || hasObject(tree, next.from)) return { ...move, to: last.to };
    seen.add(next);
    last = next;
  }
}

/**
 * Whether this move is the last that touched its paths, so that making it again would undo a swap. A flag asks anew once
 * the stack has been applied in full since; an environment's entry never does.
 */
function isLogged(tree: Tree, { from, to, request }: Requested): boolean {
  const { moveLog = [], goodRevision = 0 } = tree.root.state;
  const arrivesThere = (move: Move): boolean => [from, to].some((path) => pathText(path) === pathText(move.to));
  const latest = moveLog.findLast(({ moves, otherStack }) => otherStack === undefined && moves.some(arrivesThere));
  if (!latest || latest.isReversal || (!request.span && latest.revision <= goodRevision)) return false;
  return hasObject(tree, to) && latest.moves.some((move) => isSameMove(move, { from, to }));
}

/** Refuses a destination that has an object which is not itself moved away, and two moves to or from one place. */
function checkDestinations(tree: Tree, moves: readonly Requested[]): void {
  const local = moves.filter(({ stack }) => stack === undefined);
  const taken = new Map<string, Requested>();
  const origins = new Map<string, Requested>();
  for (const move of moves) {
    const origin = JSON.stringify([move.stack, move.from]);
    const twin = origins.get(origin);
    if (twin) cannot(move, `it is moved to ${twin.request.value} too`);
    origins.set(origin, move);
    const earlier = taken.get(pathText(move.to));
    if (earlier) cannot(move, `${earlier.request.key} is moved there too`);
    taken.set(pathText(move.to), move);
    const isVacated = local.some(({ from }) => isAtOrBelow(move.to, from));
    // A member can take the place of the nested stack that it leaves, which is then deleted.
    const isEnclosing = move.stack === undefined && isAtOrBelow(move.from, move.to);
    const occupant = instancesAt(tree, move.to).find(({ current, mayExist }) => current && mayExist);
    if (occupant && occupant.ownership !== 'external' && !isVacated && !isEnclosing)
      cannot(move, `${pathText(move.to)} has an object already (${occupant.physicalId}); move or forget that first`);
  }
}

async function openSource(session: Session, root: StackState, move: Requested): Promise<Tree> {
  const state = await session.find(move.stack as string);
  if (!state || state.deletedAt !== undefined || state.parentId !== undefined || !sameScope(state, root))
    return cannot(move, `there is no stack ${move.stack} in this project`);
  const { tree } = (await session.open(state)).run;
  const { offer, operation } = tree.root.state;
  if (operation) refuseFor(inProgress(tree.root.state));
  if (offer?.to.id !== root.id) refuseFor(offerIsOpen(tree.root.state));
  return tree;
}

function checkTransferable(source: Tree, move: Requested): void {
  const check = (instance: Instance): void => {
    const child = source.childOf(instance);
    if (!child && instance.phase !== 'ready' && instance.mayExist)
      cannot(
        move,
        `${pathText(pathOf(source, instance))} is unfinished; finish the last change of ${move.stack} first`,
      );
    for (const member of child?.instances() ?? []) check(member);
  };
  if (!hasObject(source, move.from)) cannot(move, `the stack ${noSuchResource(source, move.from)}`);
  for (const instance of instancesAt(source, move.from)) check(instance);
}

async function resolveTransfers(
  session: Session,
  tree: Tree,
  moves: readonly Requested[],
): Promise<ResolvedMoves['transfers']> {
  const transfers: ResolvedMoves['transfers'][number][] = [];
  for (const stack of new Set(moves.map((move) => move.stack))) {
    const own = moves.filter((move) => move.stack === stack);
    const source = await openSource(session, tree.root.state, own[0] as Requested);
    for (const move of own) checkTransferable(source, move);
    const { id, name, revision = 1 } = source.root.state;
    const transfer = {
      id: session.services.random.uuid(),
      from: { id, name, revision },
      moves: own.map(({ from, to }) => ({ from, to })),
    };
    transfers.push({ transfer, source });
  }
  return transfers;
}

/** Whether the resource has come from the other stack already. */
function hasArrived(tree: Tree, { request, stack, from, to }: Requested): boolean {
  const isThis = (move: Move): boolean => isSameMove(move, { from, to });
  const logged = tree.root.state.moveLog?.some(({ otherStack, moves }) => otherStack === stack && moves.some(isThis));
  return logged ? request.isStored || hasObject(tree, to) : request.span !== undefined && hasObject(tree, to);
}

export async function resolveMoves(
  session: Session,
  tree: Tree,
  requests: readonly PathRequest[],
): Promise<ResolvedMoves> {
  const all = requests.map((request) => parse(tree, request));
  const warnings: Diagnostic[] = [];
  const isDue = (move: Requested): boolean => {
    const { request, from, to } = move;
    if (move.stack !== undefined) return !hasArrived(tree, move);
    if (pathText(from) === pathText(to) || request.isStored || isLogged(tree, move)) return false;
    if (hasObject(tree, from)) return true;
    // A resource whose create failed has no object to keep.
    const isDone =
      hasObject(tree, to) ||
      instancesAt(tree, from).length > 0 ||
      all.some((other) => pathText(other.to) === pathText(from));
    if (!isDone && !request.span) cannot(move, `the stack ${noSuchResource(tree, from)}`);
    const message = `The entry has no effect: the stack ${noSuchResource(tree, from)}`;
    if (!isDone && tree.instances.size > 0)
      warnings.push({ severity: 'warning', code: 'no-effect', message, span: request.span });
    return false;
  };
  const due = all.map((move) => chained(tree, move, all)).filter(isDue);
  checkDestinations(tree, due);
  return {
    moves: due.filter(({ stack }) => stack === undefined).map(({ from, to }) => ({ from, to })),
    transfers: await resolveTransfers(
      session,
      tree,
      due.filter(({ stack }) => stack !== undefined),
    ),
    warnings,
  };
}
