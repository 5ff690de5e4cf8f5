import { readFileSync, writeFileSync } from 'node:fs';

/** With `BRAZIER_TEST_RECORD=1`, the contract test rewrites its records instead of checking them. */
export const RECORDING = process.env.BRAZIER_TEST_RECORD === '1';

/** A JSON file beside the tests, with one line for each entry. */
export class RecordFile<T> {
  readonly entries: Record<string, T>;
  readonly #url: URL;

  constructor(name: string) {
    this.#url = new URL(name, import.meta.url);
    this.entries = JSON.parse(readFileSync(this.#url, 'utf8'));
  }

  set(key: string, value: T): void {
    this.entries[key] = value;
    const line = (name: string): string =>
      `  ${JSON.stringify(name)}: ${JSON.stringify(this.entries[name]).replaceAll(',', ', ')}`;
    writeFileSync(this.#url, `{\n${Object.keys(this.entries).sort().map(line).join(',\n')}\n}\n`);
  }
}

/** The fixtures that have passed the contract test on the lab. The type reference reports this. */
export const passedOnLab = new RecordFile<true>('passed-on-lab.json');
