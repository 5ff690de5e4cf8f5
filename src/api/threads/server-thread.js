// The entry point of a worker thread when Brazier runs from its sources: a thread does not inherit the loader for
// TypeScript. The build bundles `tasks.ts` under this file's name instead.
import { register } from 'tsx/esm/api';

register();

export default (await import('./tasks.ts')).default;
