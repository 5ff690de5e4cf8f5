import {
  type ImportFinder,
  identityOf,
  ParsedSource,
  PlanContext,
  type PlannedChange,
  planRoot,
} from '../../engine/index.ts';
import { TemplateError } from '../../template/diagnostics/diagnostic.ts';
import type { StackSource } from '../../template/model/model.ts';
import { newRoot, stackExists } from '../commands/create.ts';
import { Refusal } from '../errors.ts';
import type { Opened, Session } from '../session.ts';
import { inSourceOrder } from '../validate.ts';
import { readProject } from './project.ts';
import type { RecoverOptions, Recovery } from './recovery.ts';
import { StackMatcher } from './stack-matcher.ts';

/** A stack that is not stored yet, or one whose create has never finished, as after a recovery that failed. */
async function openLost(session: Session, name: string): Promise<Opened> {
  const found = await session.find(name);
  if (!found || found.deletedAt !== undefined) return session.openTemplate(await newRoot(session, name));
  if (found.goodDefinitionId !== undefined || found.rootId !== found.id) throw stackExists(name);
  return session.open(found);
}

async function walk(
  { run }: Opened,
  parsedSource: ParsedSource,
  finder: ImportFinder,
): Promise<readonly PlannedChange[]> {
  const { limits, clock } = run.services;
  const context = new PlanContext({
    parsedSource,
    run,
    limits,
    clock,
    identity: identityOf(run.tree.root.state),
    finder,
  });
  const { changes } = await planRoot(context);
  if (context.diagnostics.failed) throw new TemplateError(inSourceOrder(context.diagnostics.all, parsedSource.source));
  return changes;
}

/** Matches a template's resources with the objects of the caller's project. It only reads. */
export async function planRecovery(
  session: Session,
  name: string,
  source: StackSource,
  options: RecoverOptions = {},
): Promise<Recovery> {
  const { types, limits } = session.services;
  const opened = await openLost(session, name);
  const parsedSource = new ParsedSource(source, types, limits);
  const { state } = opened.node;
  const written = parsedSource.bindRoot(identityOf(state)).value?.environment.imports ?? [];
  const given = {
    ...Object.fromEntries(Array.from(written, ([path, { value }]) => [path, value])),
    ...options.imports,
  };
  const isResumed = opened.node.instances().length > 0;
  const matcher = new StackMatcher(session, await readProject(session), state.name, { ...options, imports: given });
  // A floating IP is recognised by the port that it leads to, which the walk may reach only after it. Each walk
  // adds what it finds to its copy of the stack, and so needs a fresh one.
  while (matcher.learnsFrom(await walk(await openLost(session, name), parsedSource, matcher)));
  const recovery = matcher.result();
  if (recovery.matches.length + recovery.ambiguous.length > 0 || isResumed) return recovery;
  const { projectName } = await session.caller.cloud.identity();
  throw new Refusal(
    'not-found',
    `No object of the project ${projectName} belongs to a stack ${name} with this template. Check the stack's name, its parameters, the project and the region.`,
  );
}
