import { writeFileSync } from 'node:fs';
import { loadTypes } from '../src/stacks/catalogue.ts';
import { REFERENCE, typeReference } from './type-reference.ts';

writeFileSync(REFERENCE, typeReference(loadTypes()));
