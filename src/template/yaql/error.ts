/** An expression that cannot be parsed or evaluated. */
export class YaqlError extends Error {
  override readonly name = 'YaqlError';
}

export function fail(message: string): never {
  throw new YaqlError(message);
}
