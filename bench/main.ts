// Usage: npm run bench [-- --quick --rounds N --heat-rounds N --only PATTERN NAME…]. docs/benchmarks.md has the method.
import { parseArgs } from 'node:util';
import { compare } from './compare.ts';
import { server } from './server.ts';
import { growth, scaling, sharedList, smallUpdates, startUp } from './standalone.ts';
import { tenants } from './tenants.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    quick: { type: 'boolean', default: false },
    rounds: { type: 'string' },
    'heat-rounds': { type: 'string' },
    only: { type: 'string' },
  },
});
const { quick } = values;
const rounds = Number(values.rounds ?? (quick ? 1 : 3));
const chosen = (name: string): boolean => positionals.length === 0 || positionals.includes(name);

await compare({ rounds, heatRounds: Number(values['heat-rounds'] ?? rounds), quick, chosen });
if (chosen('growth')) await growth(rounds, quick ? [1_000, 10_000] : [1_000, 10_000, 50_000]);
if (chosen('scaling')) await scaling(values.only ?? (quick ? '^rolling update$|group, (refs|value), i' : ''));
if (chosen('sharing')) await sharedList();
if (chosen('update')) await smallUpdates();
if (chosen('start-up')) await startUp();
if (chosen('api')) await server();
if (chosen('tenants')) await tenants();
