import { type ObjectContext, ResourceFailure } from '../../../provider/context.ts';
import type { Deployment } from '../../../provider/host.ts';
import { isJsonObject, type Json, type JsonObject } from '../../../runtime/json.ts';
import { textOf } from '../wait-conditions/signal-log.ts';

export const STANDARD_OUTPUTS = ['deploy_stdout', 'deploy_stderr', 'deploy_status_code'] as const;
export const CANCELLED = 'Deployment cancelled.';

/** A cancelled deployment still accepts outputs: its script has run, and need not run again. */
export const awaitsOutputs = ({ status, statusReason }: Deployment): boolean =>
  status === 'IN_PROGRESS' || (status === 'FAILED' && statusReason === CANCELLED);

export const refuseOutputs = (payload: Json): string | undefined =>
  payload === null || isJsonObject(payload) ? undefined : "a deployment's outputs must be a JSON object";

/** Records the outputs that the server has sent, and returns the text of the event. */
export async function takeOutputs({ host, id, clock }: ObjectContext, payload: Json): Promise<string> {
  const deployment = await host.deployments.get(id);
  if (!deployment || !awaitsOutputs(deployment)) return `deployment ${id} was not waiting for outputs`;
  const refusal = refuseOutputs(payload);
  if (refusal) throw new ResourceFailure(refusal);
  const sent = new Map(Object.entries((payload ?? {}) as JsonObject));
  const declared = ((await host.configs.get(deployment.configId))?.outputs ?? []).filter(({ name }) =>
    sent.has(name as string),
  );

  const code = sent.get('deploy_status_code');
  const exited = code && String(code) !== '0';
  const faults = [
    ...(exited ? [`deploy_status_code : Deployment exited with non-zero status code: ${textOf(code)}`] : []),
    ...declared
      .filter((output) => output.error_output)
      .map(({ name }) => `${name} : ${textOf(sent.get(name as string))}`),
  ];
  const names = [...declared.map(({ name }) => name as string), ...STANDARD_OUTPUTS];
  await host.deployments.put({
    ...deployment,
    outputValues: {
      ...deployment.outputValues,
      ...Object.fromEntries(names.map((name) => [name, sent.get(name) ?? null])),
    },
    status: faults.length > 0 ? 'FAILED' : 'COMPLETE',
    statusReason: faults.join(', ') || 'Outputs received',
    updatedAt: clock.now(),
  });
  return `deployment ${id} ${faults.length > 0 ? 'failed' : 'succeeded'}${exited ? ` (${textOf(code)})` : ''}`;
}

export async function readOutput(
  { host, id, name }: ObjectContext,
  configId: string | undefined,
  output: string,
): Promise<Json> {
  const values = (await host.deployments.get(id))?.outputValues ?? {};
  if (Object.hasOwn(values, output)) return values[output] ?? null;
  const declared = configId ? ((await host.configs.get(configId))?.outputs ?? []) : [];
  if ([...STANDARD_OUTPUTS, ...declared.map((each) => each.name)].includes(output)) return null;
  throw new ResourceFailure(`The Referenced Attribute (${name} ${output}) is incorrect.`);
}
