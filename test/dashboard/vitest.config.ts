import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.ts';

export default defineConfig({
  ...base,
  test: {
    ...base.test,

    include: ['test/dashboard/*.browser.ts'],
    fileParallelism: false,
    expect: { poll: { timeout: 30_000 } },
  },
});
