// Builds dist/: the command, the library with its type declarations, and the dashboard.
// Plain JavaScript, because an install from a git URL runs it before any development tool is there.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';

const root = resolve(import.meta.dirname, '..');
const dist = join(root, 'dist');
const { values: flags } = parseArgs({
  options: {
    out: { type: 'string', default: dist },
    'code-only': { type: 'boolean' },
    'web-only': { type: 'boolean' },
  },
});
const out = resolve(flags.out);
const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

/** Bundled because most commands load them, and one file loads much faster than many. The rest is left to npm. */
const BUNDLED = ['@exodus/bytes', 'lru-cache', 'commander', 'diff', 'ipaddr.js', 'js-yaml', 'kysely', 'valibot'];

function run(command, ...args) {
  execFileSync(command, args, { cwd: root, stdio: ['ignore', process.stderr, process.stderr] });
}

/** `npm install --global GIT_URL` runs `prepare` without the development dependencies. */
function installToolsIfMissing() {
  if (existsSync(join(root, 'node_modules/esbuild'))) return;
  // The user's own `--allow-scripts` is inherited, and npm refuses it in an install that is not global.
  delete process.env.npm_config_allow_scripts;
  run('npm', 'install', '--global=false', '--prefix', '.', '--ignore-scripts', '--include=dev', '--no-audit');
}

/** Returns the paths of the bundled source files. */
async function bundle(options) {
  const { build } = await import('esbuild');
  const common = { absWorkingDir: root, bundle: true, splitting: true, format: 'esm', metafile: true };
  const { metafile } = await build({ ...common, logLevel: 'warning', ...options });
  return Object.keys(metafile.inputs);
}

async function bundleCode() {
  const inputs = await bundle({
    entryPoints: { brazier: 'src/cli/main.ts', index: 'src/index.ts', 'server-thread': 'src/api/threads/tasks.ts' },
    outdir: out,
    platform: 'node',
    target: 'node20',
    external: Object.keys(manifest.dependencies).filter((name) => !BUNDLED.includes(name)),
    // Names are kept, for readable stack traces.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    // Bundled CommonJS packages still require Node's own modules.
    banner: {
      js: "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);",
    },
  });
  chmodSync(join(out, 'brazier.js'), 0o755);
  return inputs;
}

async function bundleDashboard() {
  const outdir = join(out, 'web');
  for (const name of ['index.html', 'icon.svg']) cpSync(join(root, 'web', name), join(outdir, name));
  const entryPoints = ['web/main.tsx', 'web/styles/index.css'].map((path) => ({ in: path, out: 'main' }));
  return bundle({ entryPoints, outdir, minify: true });
}

function writeNotices(inputs) {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const notices = [...folders].sort().map((folder) => {
    const read = (name) => readFileSync(join(root, folder, name), 'utf8');
    const { name, version, license } = JSON.parse(read('package.json'));
    const texts = readdirSync(join(root, folder)).filter((file) => /^licen[cs]e/i.test(file));
    return [`${name} ${version} (${license})`, ...texts.map(read)].join('\n\n');
  });
  writeFileSync(join(out, 'BUNDLED-LICENSES.txt'), notices.join(`\n${'-'.repeat(80)}\n`));
}

function declareTypes() {
  const types = join(out, 'types');
  run(
    process.execPath,
    'node_modules/ts7/bin/tsc',
    '-p',
    'scripts/tsconfig.build.json',
    '--noCheck',
    '--outDir',
    types,
  );
  // Sources import each other as `.ts`, which a user's compiler may not accept.
  for (const name of readdirSync(types, { recursive: true }).filter((file) => file.endsWith('.d.ts'))) {
    const path = join(types, name);
    writeFileSync(path, readFileSync(path, 'utf8').replace(/(["']\.\.?\/[^"']*)\.ts(["'])/g, '$1.js$2'));
  }
}

installToolsIfMissing();
if (flags['web-only']) {
  await bundleDashboard();
} else {
  if (out === dist) rmSync(dist, { recursive: true, force: true });
  const inputs = await bundleCode();
  if (!flags['code-only']) {
    writeNotices([...inputs, ...(await bundleDashboard())]);
    declareTypes();
  }
}
