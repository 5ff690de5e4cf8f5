import { writeFileSync } from 'node:fs';
import { loadTypes } from '../src/app/load-types.ts';
import { REFERENCE, typeReference } from './type-reference.ts';

writeFileSync(REFERENCE, typeReference(await loadTypes()));
