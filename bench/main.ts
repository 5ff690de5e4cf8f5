// Usage: npm run bench [-- --rounds N --heat-rounds N NAME…]. docs/benchmarks.md has the method.
import { parseArgs } from 'node:util';
import { compare } from './compare.ts';
import { server } from './server.ts';
import { growth, smallUpdates, startUp } from './standalone.ts';
import { tenants } from './tenants.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: 'string', default: '3' }, 'heat-rounds': { type: 'string' } },
});
const rounds = Number(values.rounds);
const chosen = (name: string): boolean => positionals.length === 0 || positionals.includes(name);

await compare({ rounds, heatRounds: Number(values['heat-rounds'] ?? rounds), chosen });
if (chosen('growth')) await growth(rounds);
if (chosen('update')) await smallUpdates();
if (chosen('start-up')) await startUp();
if (chosen('api')) await server();
if (chosen('tenants')) await tenants();
