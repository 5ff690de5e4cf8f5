/** An expression that cannot be parsed or evaluated. */
export class YaqlError extends Error {
  override readonly name = 'YaqlError';
}

/** An expression that needs more than a limit allows. */
export class YaqlLimitError extends YaqlError {}

export function exceed(message: string): never {
  throw new YaqlLimitError(message);
}

export function fail(message: string): never {
  throw new YaqlError(message);
}
