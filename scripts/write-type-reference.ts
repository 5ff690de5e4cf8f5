import { writeFileSync } from 'node:fs';
import { loadTypes } from '../src/app/built-in-types.ts';
import { REFERENCE, typeReference } from './type-reference.ts';

writeFileSync(REFERENCE, typeReference(loadTypes()));
