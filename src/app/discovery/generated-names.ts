// Recognises the names that Brazier and Heat make up for objects: `STACK-RESOURCE-RANDOM`, where a nested stack's name
// is made in the same way.

const ANY = '\0';
const RANDOM_PART = ANY.repeat(12);
/** A name that is too long for its service is cut to its first two characters and its end, but never to less than this. */
const SHORTEST_CUT = 40;

const patternFor = (stack: string, path: readonly string[]): string =>
  [stack, ...path.flatMap((step) => [step, RANDOM_PART])].join('-');

const fits = (name: string, pattern: string): boolean =>
  name.length === pattern.length && pattern.split('').every((wanted, at) => wanted === ANY || wanted === name[at]);

export function isGeneratedName(name: string, stack: string, path: readonly string[]): boolean {
  const pattern = patternFor(stack, path);
  const isCut = name.length < pattern.length && name.length > SHORTEST_CUT;
  return fits(name, isCut ? `${pattern.slice(0, 2)}-${pattern.slice(3 - name.length)}` : pattern);
}

export const isGeneratedInStack = (name: string, stack: string): boolean =>
  name.startsWith(`${stack}-`) && /-[a-z2-7]{12}$/.test(name);

/** The member of a group, itself named at random, that an object of this name is or belongs to. */
export function memberInName(name: string, stack: string, group: readonly string[]): string | undefined {
  return name.match(/(?<=-)[a-z2-7]{12}(?=-)/g)?.find((member) => {
    const start = patternFor(stack, [...group, member]);
    return fits(name.slice(0, start.length), start) || isGeneratedName(name, stack, [...group, member]);
  });
}
