import { mkdir, writeFile } from 'node:fs/promises';
import { loadTypes } from '../src/app/built-in-types.ts';
import { templateJsonSchema } from '../src/app/json-schema.ts';

const folder = new URL('../schema/', import.meta.url);
const schema = templateJsonSchema((await loadTypes()).all());
await mkdir(folder, { recursive: true });
await writeFile(new URL('template.schema.json', folder), `${JSON.stringify(schema)}\n`);
