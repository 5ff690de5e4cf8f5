/** Insertions, deletions, substitutions and swaps of neighbours that turn one word into the other. */
function editDistance(a: string, b: string): number {
  let twoAbove: number[] = [];
  let above = Array.from({ length: b.length + 1 }, (_, column) => column);
  const cell = (row: readonly number[], column: number): number => row[column] as number;
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const substitution = cell(above, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1);
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const swap = swapped ? cell(twoAbove, j - 2) + 1 : substitution;
      row.push(Math.min(cell(above, j) + 1, cell(row, j - 1) + 1, substitution, swap));
    }
    [twoAbove, above] = [above, row];
  }
  return cell(above, b.length);
}

const MAX_WORD_LENGTH = 100;
const MAX_CANDIDATES = 2000;

/** The candidate that `word` is most likely a typo of, if any is near enough. */
export function closestMatch(word: string, candidates: Iterable<string>): string | undefined {
  if (word.length > MAX_WORD_LENGTH) return undefined;
  const wanted = word.toLowerCase();
  // A shared namespace such as `OS::Neutron::` says nothing about how alike two names are.
  const ownLength = wanted.length - (wanted.lastIndexOf(':') + 1);
  let bound = Math.min(4, Math.max(1, Math.round(ownLength / 3))) + 1;
  let best: string | undefined;
  let seen = 0;
  for (const candidate of candidates) {
    if (++seen > MAX_CANDIDATES) break;
    if (candidate === word || Math.abs(candidate.length - word.length) >= bound) continue;
    const distance = editDistance(wanted, candidate.toLowerCase());
    if (distance < bound && distance < wanted.length) [best, bound] = [candidate, distance];
  }
  return best;
}

const MIN_STEM_LENGTH = 3;

/** The only candidate that is a longer or shorter form of the word, or else has its name in another namespace. */
function relatedName(word: string, candidates: readonly string[]): string | undefined {
  const ownPart = (name: string): string => name.slice(name.lastIndexOf(':') + 1).toLowerCase();
  const extend = (stem: string, name: string): boolean =>
    ownPart(stem).length >= MIN_STEM_LENGTH && name.toLowerCase().startsWith(stem.toLowerCase());
  const rules = [
    (name: string): boolean => extend(name, word),
    (name: string): boolean => extend(word, name),
    (name: string): boolean => ownPart(name) === ownPart(word),
  ];
  const others = candidates.filter((name) => name !== word);
  return rules.map((rule) => others.filter(rule)).find(({ length }) => length === 1)?.[0];
}

/** The `help` of a diagnostic about a name that is not among the candidates. */
export function didYouMean(word: string, candidates: Iterable<string>): string | undefined {
  const near: string[] = [];
  for (const candidate of candidates) if (near.push(candidate) >= MAX_CANDIDATES) break;
  const nearest = closestMatch(word, near) ?? relatedName(word, near);
  return nearest === undefined ? undefined : `did you mean "${nearest}"?`;
}
