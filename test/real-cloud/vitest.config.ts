import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.ts';

export default defineConfig({
  ...base,
  test: {
    ...base.test,
    include: ['test/scenarios/**/*.test.ts'],
    env: { BRAZIER_TEST_CLOUD: 'real' },
    globalSetup: 'test/real-cloud/inventory-check.ts',
    // The tests only wait: this limits the load on the cloud.
    maxWorkers: 2,
    testTimeout: 30 * 60_000,
  },
});
