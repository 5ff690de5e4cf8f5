import { option, type Program } from './program.ts';

export function declareServe(program: Program): void {
  program.section('Run and maintain');
  program.add({
    usage: 'serve',
    summary: "Serve Heat's API and the dashboard",
    details:
      'By default it serves your own cloud to you alone, and prints a clouds.yaml with the secret that opens it. With ' +
      '--keystone it serves every project of the cloud, and --os-cloud or the OS_* variables name its service user.',
    options: [
      option('--listen <host:port>', 'where to listen; by default 127.0.0.1:8004 [BRAZIER_LISTEN]'),
      option('--keystone', "accept the cloud's tokens, in Heat's place [BRAZIER_AUTH=keystone]"),
      option('--config <file>', 'a YAML file of settings [BRAZIER_CONFIG]'),
      option('--public-url <url>', 'where clients reach the server, if not where it listens [BRAZIER_PUBLIC_URL]'),
      option('--new-secret', "replace personal mode's secret, which is otherwise the same at each start"),
    ],
    examples: [
      'serve --os-cloud sandbox > clouds.yaml',
      'serve --keystone --os-cloud service --listen 0.0.0.0:8004',
      'serve --config /etc/brazier/brazier.yaml',
    ],
    isServer: true,
    load: async () => (await import('../commands/serve.ts')).serve,
  });
  program.add({
    usage: 'worker',
    summary: 'Run operations for the servers that share a PostgreSQL state',
    details: 'It takes the settings of "serve", so both can use one file, and listens on no port.',
    options: [
      option('--keystone', "work with the tenants' trusts, as such a server does [BRAZIER_AUTH=keystone]"),
      option('--config <file>', 'a YAML file of settings [BRAZIER_CONFIG]'),
      option('--public-url <url>', 'where guests reach the servers [BRAZIER_PUBLIC_URL]'),
    ],
    examples: ['worker --config /etc/brazier/brazier.yaml', 'worker --state postgres://db/brazier --os-cloud mine'],
    isServer: true,
    load: async () => (await import('../commands/serve.ts')).worker,
  });
}
