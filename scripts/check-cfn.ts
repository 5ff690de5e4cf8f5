// Runs check-cfn.py against Keystone mode on the sandbox. Needs a built dist/, and Debian's python3-boto and python3-boto3.
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { KeystoneServer } from './keystone-server.ts';

const folder = mkdtempSync(join(tmpdir(), 'brazier-cfn-'));
const server = new KeystoneServer(join(import.meta.dirname, '../dist/brazier.js'), folder);
try {
  await server.start();
  const cloud = server.cloud('demo');
  const { userId, projectId } = await cloud.identity();
  const { credential } = await cloud
    .service('keystone')
    .post<{ credential: { access: string; secret: string } }>(`/users/${userId}/credentials/OS-EC2`, {
      tenant_id: projectId,
    });
  const args = [join(import.meta.dirname, 'check-cfn.py'), `${server.url}/v1/`, credential.access, credential.secret];
  const { stdout } = await promisify(execFile)('/usr/bin/python3', args, { env: { HOME: folder, LANG: 'C.UTF-8' } });
  process.stdout.write(stdout);
} finally {
  await server.stop();
  rmSync(folder, { recursive: true });
}
