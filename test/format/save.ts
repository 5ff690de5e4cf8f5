// Saves a state for later versions to open: npx tsx test/format/save.ts FORMAT. Run it once, when a format is new.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { everythingShown, FILES, formatFolder, user } from './saved.ts';

const folder = formatFolder(process.argv[2] as string);
mkdirSync(folder);

using terminal = user();
await terminal.ok('up deleted -t slow.yaml');
await terminal.ok('down deleted --yes');
await terminal.ok('up web -t stack.yaml --parameter token=hunter2 --tags a,b');
await terminal.ok('snapshot create web first');
await terminal.ok('up giver -t net.yaml');
await terminal.ok('up taker -t net.yaml --move giver:net=net');
await terminal.ok('up taker -t lan.yaml --move net=lan -m renamed');
await terminal.ok('protect taker lan');
const interruption = new AbortController();
void terminal.clock.sleep(60_000).then(() => interruption.abort());
await terminal.run('up interrupted -t slow.yaml', { signal: interruption.signal });

const shown = JSON.stringify(await everythingShown(terminal));
writeFileSync(new URL('shown.json.gz', folder), gzipSync(shown));
for (const name of FILES)
  writeFileSync(new URL(`${name}.gz`, folder), gzipSync(readFileSync(join(terminal.folder, name))));
