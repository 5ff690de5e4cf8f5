import { nameOfService } from '../../openstack/cloud.ts';
import { CloudError, isOutage, LookupError } from '../../openstack/errors.ts';
import type { PreflightContext, ResourceType } from '../../provider/resource-type.ts';
import type { Diagnostic } from '../../template/diagnostics/diagnostic.ts';
import type { ResourceDefinition } from '../../template/model/model.ts';
import { encodeValue, MASK, secretTexts } from '../../template/value/plain.ts';
import { forHandlers, toDiagnostic } from '../source/properties.ts';
import { redact } from '../source/secrets.ts';
import type { StackReader, StackServices } from '../step/stack-reader.ts';
import type { NameUse, PendingWrite, PlanContext } from './plan-context.ts';

// Checks a plan against the cloud, before anything is changed.

/** The properties by which other resources can name an object. */
const NAME_PROPERTIES = ['name', 'id', 'flavorid'];

async function checkService(
  { cloud }: StackServices,
  type: ResourceType,
  resource: ResourceDefinition,
): Promise<Diagnostic[]> {
  const service = type.service && nameOfService(type.service);
  const fault = (lack: string): Diagnostic[] => {
    const message = `Service ${service} is not available for resource type ${type.type}: this cloud has no ${lack}`;
    return [{ severity: 'error', code: 'unavailable-type', message, span: resource.typeSpan }];
  };
  if (type.service && !(await cloud.has(type.service))) return fault('such endpoint');
  if (!type.extensions?.length) return [];
  const offered = await cloud.networkExtensions();
  const missing = type.extensions.filter((alias) => !offered.has(alias));
  return missing.length > 0 ? fault(`extension ${missing.join(', ')}`) : [];
}

/** The names that the plan will create, and the services in which it creates an object whose name is not known yet. */
function plannedNames(writes: readonly PendingWrite[]): { names: Set<string>; unnamedIn: Set<string | undefined> } {
  const planned = { names: new Set<string>(), unnamedIn: new Set<string | undefined>() };
  for (const { type, properties } of writes) {
    for (const key of NAME_PROPERTIES) {
      const name = properties.entries.get(key);
      if (name?.kind === 'string') planned.names.add(name.value);
      if (name?.kind === 'unknown') planned.unnamedIn.add(type.service && nameOfService(type.service));
    }
  }
  return planned;
}

async function checkName(
  run: StackReader,
  { kind, name, secret, subject, span }: NameUse,
  mayBeCreated: boolean,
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
    await run.lookups.find(run.services.cloud, kind, name);
    return [];
  } catch (error) {
    if (!(error instanceof LookupError)) throw error;
    if (mayBeCreated && error.problem === 'missing') return [];
    const message = `${subject}: Error validating value '${secret ? MASK : name}': ${secret ? `no single ${kind} matches` : error.message}`;
    return [{ severity: 'error', code: 'unknown-name', message, span, ...(secret && { hideSource: true }) }];
  }
}

export function preflightContext(
  { services: { cloud, host } }: StackReader,
  { type, instance, inheritedEnvironment }: Pick<PendingWrite, 'type' | 'instance' | 'inheritedEnvironment'>,
): PreflightContext {
  const existing = instance?.physicalId && {
    id: instance.physicalId,
    memo: instance.memo,
    properties: forHandlers(type.properties, instance.applied.resolved),
  };
  return { cloud, host, inheritedEnvironment, existing: existing || undefined } as PreflightContext;
}

async function checkWrite(run: StackReader, write: PendingWrite): Promise<Diagnostic[]> {
  const { resource, type, properties } = write;
  const problems = await type
    .preflight?.(preflightContext(run, write), forHandlers(type.properties, properties))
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

/** Drops writes with equal properties, so that a group's members need one check between them. */
function distinct(writes: readonly PendingWrite[]): PendingWrite[] {
  const keyOf = ({ type, properties }: PendingWrite): string => JSON.stringify([type.type, encodeValue(properties)]);
  return [...new Map(writes.map((one) => [keyOf(one), one])).values()];
}

/** Runs the checks together, and reports their findings in the order of the items. */
async function checkEach<T extends NameUse | PendingWrite>(
  { diagnostics }: PlanContext,
  items: readonly T[],
  check: (item: T) => Promise<Diagnostic[]>,
): Promise<void> {
  const findings = await Promise.all(items.map(check));
  for (const [index, found] of findings.entries()) diagnostics.add(found, items[index]?.stackPath);
}

/** Reports what the cloud lacks: services, named objects, and whatever the types' own `preflight` asks for. */
export async function preflight(context: PlanContext, run: StackReader): Promise<void> {
  const { diagnostics, pendingWrites, nameUses, types } = context;
  const unavailable = (
    await Promise.all(Array.from(types, ([type, resource]) => checkService(run.services, type, resource)))
  ).flat();
  diagnostics.add(unavailable);
  if (unavailable.length > 0) return;

  const { names, unnamedIn } = plannedNames(pendingWrites);
  const mayBeCreated = ({ kind, name }: NameUse): boolean => names.has(name) || unnamedIn.has(kind.split('.')[0]);
  await checkEach(context, nameUses, (use) => checkName(run, use, mayBeCreated(use)));
  run.lookups.forget(names);
  if (diagnostics.failed) return;
  await checkEach(context, distinct(pendingWrites.filter(({ type }) => type.preflight)), (write) =>
    checkWrite(run, write),
  );
}
