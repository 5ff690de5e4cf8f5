import { defineConfig } from 'vitest/config';

export default defineConfig({
  // Node 20 has no `await using`, so it is compiled away.
  oxc: { target: 'node20' },
  test: {
    include: ['test/**/*.test.ts'],
    // Loading the sources once per worker, not once per file, halves the run.
    isolate: false,
    // The default leaves one core free, which on two cores is half of them.
    maxWorkers: '100%',
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
