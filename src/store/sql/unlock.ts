import { randomBytes } from 'node:crypto';
import type { KeySource } from '../crypto/keys.ts';
import { RecordCipher } from '../crypto/record-cipher.ts';
import type { Database } from './database.ts';

/** The signing key is a state's first encrypted record, so reading it also proves that the keys are the right ones. */
export async function unlock(
  database: Database,
  source: KeySource,
): Promise<{ cipher: RecordCipher; signingKey: Uint8Array }> {
  const read = (): Promise<{ body: Buffer } | undefined> =>
    database.read((sql) => sql.selectFrom('secrets').select('body').where('name', '=', 'signing').executeTakeFirst());
  let row = await read();
  if (!row) source.createIfMissing();
  const cipher = new RecordCipher(source);
  while (!row) {
    const fresh = { name: 'signing', body: cipher.encrypt({ key: randomBytes(32).toString('base64') }) };
    await database.exclusively((sql) =>
      sql
        .insertInto('secrets')
        .values(fresh)
        .onConflict((conflict) => conflict.doNothing())
        .execute(),
    );
    row = await read();
  }
  return { cipher, signingKey: Buffer.from(String(cipher.decrypt(row.body).key), 'base64') };
}
