import type { Context } from '../context.ts';
import { strong } from '../render/text.ts';

export function setProtection(isProtected: boolean) {
  return async (
    context: Context,
    name: string,
    paths: readonly string[],
    { message }: { readonly message?: string },
  ): Promise<void> => {
    await (await context.stacks()).protect(name, { paths, isProtected, message });
    const subject =
      paths.length > 0
        ? `${paths.map((path) => strong(path)).join(', ')} in ${name}`
        : `${strong(name)} and all its resources`;
    context.say(`${isProtected ? 'Protected' : 'Ended the protection of'} ${subject}.`);
  };
}
