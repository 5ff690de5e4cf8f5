import { CloudError, isOutage, LookupError } from '../../openstack/errors.ts';
import type { Diagnostic } from '../../template/diagnostic.ts';
import type { ResourceDefinition } from '../../template/model.ts';
import { encodeValue, MASK, secretTexts } from '../../template/plain.ts';
import { forHandlers, toDiagnostic } from '../properties.ts';
import { redact } from '../redact.ts';
import type { ResourceType } from '../resource-type.ts';
import type { Run } from '../run.ts';
import type { Mention, Survey, Work } from './survey.ts';

// What can be asked of the cloud before anything is created.

/** The properties by which other resources can name an object. */
const NAMING = ['name', 'id', 'flavorid'];

async function unavailable(
  { cloud }: Run['world'],
  type: ResourceType,
  resource: ResourceDefinition,
): Promise<Diagnostic[]> {
  const fault = (lack: string): Diagnostic[] => {
    const message = `Service ${type.service} is not available for resource type ${type.type}: this cloud has no ${lack}`;
    return [{ severity: 'error', code: 'unavailable-type', message, span: resource.typeSpan }];
  };
  if (type.service && !(await cloud.has(type.service))) return fault('such endpoint');
  if (!type.extensions?.length) return [];
  const offered = await cloud.networkExtensions();
  const missing = type.extensions.filter((alias) => !offered.has(alias));
  return missing.length > 0 ? fault(`extension ${missing.join(', ')}`) : [];
}

/** The names that the stack itself is about to bring into being, and the services that get one not known yet. */
function comingNames(work: readonly Work[]): { names: Set<string>; unnamedIn: Set<string | undefined> } {
  const coming = { names: new Set<string>(), unnamedIn: new Set<string | undefined>() };
  for (const { type, properties } of work) {
    for (const key of NAMING) {
      const name = properties.entries.get(key);
      if (name?.kind === 'string') coming.names.add(name.value);
      if (name?.kind === 'unknown') coming.unnamedIn.add(type.service);
    }
  }
  return coming;
}

async function unresolved(
  run: Run,
  { kind, name, secret, subject, span }: Mention,
  mayCome: boolean,
): Promise<Diagnostic[]> {
  if (!run.lookups.knows(kind)) {
    return [
      {
        severity: 'warning',
        code: 'unchecked-constraint',
        message: `the constraint ${kind} is not supported, so it is not checked`,
        span,
      },
    ];
  }
  try {
    await run.lookups.find(run.world.cloud, kind, name);
    return [];
  } catch (error) {
    if (!(error instanceof LookupError)) throw error;
    if (mayCome && error.problem === 'missing') return [];
    const message = `${subject}: Error validating value '${secret ? MASK : name}': ${secret ? `no single ${kind} matches` : error.message}`;
    return [{ severity: 'error', code: 'unknown-name', message, span, ...(secret && { hideSource: true }) }];
  }
}

async function objections(run: Run, { resource, type, properties, bequest }: Work): Promise<Diagnostic[]> {
  const problems = await type
    .preflight?.({ ...run.world, bequest }, forHandlers(type.properties, properties))
    .catch((error: unknown) => {
      if (error instanceof LookupError || (error instanceof CloudError && !isOutage(error)))
        return [{ message: error.message }];
      throw error;
    });
  const secrets = secretTexts(properties);
  return (problems ?? []).map((problem) =>
    toDiagnostic(resource, { ...problem, message: redact(problem.message, secrets) }),
  );
}

/** The members of a group mostly have the same properties, and one answer does for them all. */
function distinct(work: readonly Work[]): Work[] {
  const keyOf = ({ type, properties }: Work): string => JSON.stringify([type.type, encodeValue(properties)]);
  return [...new Map(work.map((one) => [keyOf(one), one])).values()];
}

/** Adds to the findings what the cloud lacks: services, named objects, and whatever the types themselves ask for. */
export async function preflight(survey: Survey, run: Run): Promise<void> {
  const { findings, work, mentions, types } = survey;
  const lacking = (
    await Promise.all(Array.from(types, ([type, resource]) => unavailable(run.world, type, resource)))
  ).flat();
  findings.add(lacking);
  if (lacking.length > 0) return;

  const { names, unnamedIn } = comingNames(work);
  const mayCome = ({ kind, name }: Mention): boolean => names.has(name) || unnamedIn.has(kind.split('.')[0]);
  findings.add((await Promise.all(mentions.map((mention) => unresolved(run, mention, mayCome(mention))))).flat());
  run.lookups.forget(names);
  if (findings.failed) return;
  const checks = distinct(work.filter(({ type }) => type.preflight)).map((one) => objections(run, one));
  findings.add((await Promise.all(checks)).flat());
}
