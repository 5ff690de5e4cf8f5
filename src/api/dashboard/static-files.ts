import { existsSync } from 'node:fs';
import { join } from 'node:path';
import serveFiles from '@fastify/static';
import type { FastifyInstance } from 'fastify';
import { httpError } from '../http/api-error.ts';

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  // Chromium adds a style attribute of its own when highlighted text is typed over in the editor.
  "style-src-attr 'unsafe-inline'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ');

const HEADERS = {
  'content-security-policy': POLICY,
  'cross-origin-opener-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'cache-control': 'no-cache',
};

/** The built page is beside the built server, or in the checkout's `dist` when running from the sources. */
const FOLDER = join(import.meta.dirname, import.meta.filename.endsWith('.ts') ? '../../../dist/web' : 'web');

/** Serves the built page. Redirects are relative, so that they hold behind a proxy that adds a prefix. */
export async function mountPage(app: FastifyInstance): Promise<void> {
  await app.register(serveFiles, { serve: false, cacheControl: false });
  const options = { schema: { hide: true } };

  app.addHook('onRequest', async ({ url, method, headers }, reply) => {
    const isBrowserAtRoot = url === '/' && method === 'GET' && headers['sec-fetch-dest'] !== 'empty';
    if (isBrowserAtRoot && headers.accept?.startsWith('text/html,application/xhtml'))
      return reply.redirect('dashboard/');
  });
  app.get('/dashboard', options, ({ url }, reply) => {
    if (!url.startsWith('/dashboard/')) return reply.redirect('dashboard/');
    if (!existsSync(join(FOLDER, 'index.html')))
      throw httpError(404, 'The dashboard is not built: run "npm run build".');
    return reply.headers(HEADERS).sendFile('index.html', FOLDER);
  });
  for (const name of ['main.js', 'main.css', 'icon.svg'])
    app.get(`/dashboard/${name}`, options, (_, reply) => reply.headers(HEADERS).sendFile(name, FOLDER));
}
