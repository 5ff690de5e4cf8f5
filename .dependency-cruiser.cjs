// Imports point down each of these lists only. docs/architecture.md says what each folder is for.
const LAYERS = ['cli', 'api', 'app', 'resources', 'engine', 'provider', 'openstack', 'store', 'template', 'runtime'];

const ENGINE = ['worker', 'apply', 'plan', 'evaluate', 'step', 'graph', 'source', 'state'];

const TEMPLATE = [
  'bind',
  'environment',
  'model',
  'functions',
  'schema',
  'yaql',
  'regex',
  'parse',
  'diagnostics',
  'value',
];

const within = (folders) => `^src/(${folders.join('|')})/`;
const forbid = (name, from, to) => ({ name, severity: 'error', from, to });
const pointDown = (folders) =>
  folders
    .slice(1)
    .map((folder, index) =>
      forbid(`${folder}-imports-upward`, { path: within([folder]) }, { path: within(folders.slice(0, index + 1)) }),
    );

module.exports = {
  forbidden: [
    ...pointDown(LAYERS),
    ...pointDown(ENGINE.map((folder) => `engine/${folder}`)),
    ...pointDown(TEMPLATE.map((folder) => `template/${folder}`)),
    forbid('cli-and-api-go-through-app', { path: within(['cli', 'api']) }, { path: within(['engine', 'store']) }),
    forbid(
      'engine-has-one-entry-point',
      { path: '^(src|web)/', pathNot: within(['engine']) },
      { path: within(['engine']), pathNot: '^src/engine/index\\.ts$' },
    ),
    forbid('types-use-only-the-provider-kit', { path: within(['resources']) }, { path: within(['engine']) }),
    forbid('sandbox-stands-alone', { path: within(['sandbox']) }, { path: within(LAYERS.slice(0, -1)) }),
    forbid('no-sandbox-branch', { path: within(LAYERS.slice(3)) }, { path: within(['sandbox']) }),
    forbid('types-know-no-sql', { path: within(['resources', 'provider', 'openstack']) }, { path: within(['store']) }),
    forbid(
      'engine-knows-no-service',
      { path: within(['engine']) },
      { path: within(['openstack']), pathNot: '^src/openstack/(cloud|errors|guard)\\.ts$' },
    ),
    forbid('web-imports-only-types', { path: '^web/' }, { path: '^src/', dependencyTypesNot: ['type-only'] }),
    forbid('no-cycles', {}, { circular: true }),
  ],
  options: { doNotFollow: { path: 'node_modules' }, tsPreCompilationDeps: true },
};
