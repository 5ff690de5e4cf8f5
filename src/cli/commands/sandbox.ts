import { once } from 'node:events';
import { openCloud, openKeptSandbox } from '../../app/open-cloud.ts';
import { captureSandboxSettings } from '../../app/sandbox-capture.ts';
import { IN_MEMORY } from '../../app/state.ts';
import { listenSandbox } from '../../sandbox/listen.ts';
import { writeYaml } from '../../template/parse/write-yaml.ts';
import { fromPlain } from '../../template/value/plain.ts';
import type { Context, FormatOptions } from '../context.ts';
import { UsageError } from '../exit.ts';
import { writeNewFile } from '../files.ts';
import { parseListenAddress } from '../listen-address.ts';
import { cloudsYaml } from '../render/clouds-yaml.ts';
import { caution, strong } from '../render/text.ts';

export async function sandbox(
  context: Context,
  options: FormatOptions & { readonly listen: string; readonly fresh?: boolean },
): Promise<void> {
  const address = parseListenAddress(options.listen);
  const cloud = await openKeptSandbox(options.fresh ? { ...context.settings, state: IN_MEMORY } : context.settings);
  try {
    const { url, close } = await listenSandbox(cloud, address).catch((error: Error) => {
      throw new UsageError(
        `The sandbox cannot listen on ${options.listen} (${error.message}). Choose another --listen.`,
      );
    });
    // Neither entry is called "sandbox": Brazier would take that name for its in-process sandbox.
    const clouds = { 'sandbox-demo': cloud.credentials('demo', url), 'sandbox-admin': cloud.credentials('admin', url) };
    await context.report(options, { clouds }, () => cloudsYaml(clouds));
    context.say(
      `The sandbox is listening on ${strong(url)}; what it printed is a clouds.yaml for it. Ctrl-C stops it.`,
    );
    if (!context.signal.aborted) await once(context.signal, 'abort');
    await close();
  } finally {
    cloud.close();
  }
}

export async function capture(context: Context, { outputFile }: { readonly outputFile?: string }): Promise<void> {
  const { cloud, sandbox } = await openCloud(context.settings);
  const { settings, problems } = await captureSandboxSettings(cloud).finally(() => sandbox?.close());
  for (const problem of problems) context.say(`${caution('warning')}: ${problem}`);
  const text = writeYaml(fromPlain({ settings: { ...settings } }), { readable: true });
  if (outputFile === undefined) context.print(text.trimEnd());
  else writeNewFile(context, outputFile, text);
}
