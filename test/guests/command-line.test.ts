import { expect, test } from 'vitest';
import { serveOnLoopback } from '../api/server.ts';
import { Terminal, template } from '../cli/terminal.ts';

const FILES = {
  'wait.yaml': template(
    { handle: { type: 'OS::Heat::WaitConditionHandle' } },
    { outputs: { url: { value: { get_attr: ['handle', 'endpoint'] } } } },
  ),
};

test('a template with callbacks needs a --signal-url that can be listened on', async () => {
  using terminal = new Terminal(FILES);
  await using taken = await serveOnLoopback(() => undefined);
  const refusals = {
    '': 'give --signal-url',
    ' --signal-url 127.0.0.1': 'takes a URL',
    ' --signal-url https://127.0.0.1': 'needs a proxy',
    ' --signal-listen 127.0.0.1:0': 'needs --signal-url',
    [` --signal-url http://127.0.0.1:${taken.port}`]: 'EADDRINUSE',
  };
  for (const [flags, cause] of Object.entries(refusals)) {
    const result = await terminal.run(`up w -t wait.yaml${flags}`);
    expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
  }
  expect(await terminal.json('list')).toEqual([]);

  await terminal.ok('up w -t wait.yaml --signal-url https://127.0.0.1/hooks/ --signal-listen 127.0.0.1:0');
  expect(await terminal.json('outputs w')).toEqual({ url: expect.stringMatching(/^https:\/\/127.0.0.1\/hooks\/v1\//) });
});
