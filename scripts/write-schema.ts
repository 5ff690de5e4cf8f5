import { mkdir, writeFile } from 'node:fs/promises';
import { templateJsonSchema } from '../src/app/json-schema.ts';
import { loadTypes } from '../src/app/load-types.ts';

const folder = new URL('../schema/', import.meta.url);
const schema = templateJsonSchema((await loadTypes()).all());
await mkdir(folder, { recursive: true });
await writeFile(new URL('template.schema.json', folder), `${JSON.stringify(schema)}\n`);
