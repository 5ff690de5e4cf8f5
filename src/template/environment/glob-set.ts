/** Told of the most steps that a match can take, before it is tried. It may throw. */
export type SpendSteps = (steps: number) => void;

interface Glob {
  readonly position: number;
  readonly text: string;
  readonly tokens: readonly string[];
}

const KEY_LENGTH = 8;

const isLiteral = (token: string): boolean => token.length < 3 && token !== '*' && token !== '?';

function accepts(token: string, character: string): boolean {
  if (token.length < 3) return token === '?' || token === character;
  const negated = token[1] === '!';
  const ranges = [...token.slice(negated ? 2 : 1, -1).matchAll(/(.)(?:-(.))?/gsu)];
  return ranges.some(([, low = '', high = low]) => low <= character && character <= high) !== negated;
}

/** It backtracks only to the last star, so its time is never exponential. */
function matches({ tokens }: Glob, characters: readonly string[]): boolean {
  let [next, star, resume] = [0, -1, 0];
  for (let at = 0; at < characters.length; ) {
    const token = tokens[next];
    if (token === '*') [star, resume] = [next++, at];
    else if (token !== undefined && accepts(token, characters[at] as string)) [next, at] = [next + 1, at + 1];
    else if (star < 0) return false;
    else [next, at] = [star + 1, ++resume];
  }
  return tokens.slice(next).every((token) => token === '*');
}

/** The pieces of text of which every matching name contains each one. */
function requiredPieces(tokens: readonly string[]): string[] {
  const runs = [''];
  for (const token of tokens) {
    if (isLiteral(token)) runs[runs.length - 1] += token;
    else runs.push('');
  }
  const length = runs.reduce((longest, run) => Math.max(longest, Math.min(run.length, KEY_LENGTH)), 0);
  return runs.flatMap((run) => piecesOf(run, length));
}

const piecesOf = (text: string, length: number): string[] =>
  Array.from({ length: text.length - length + 1 }, (_, start) => text.slice(start, start + length));

/**
 * Shell patterns: `*`, `?`, `[abc]` and `[!abc]`. Each is filed under a piece of its literal text, so that a name is
 * tried only against the patterns that can match it.
 */
export class GlobSet {
  readonly #byPiece = new Map<string, Glob[]>();
  readonly #lengths = new Set<number>();

  constructor(patterns: readonly string[]) {
    const count = (piece: string): number => this.#byPiece.get(piece)?.length ?? 0;
    for (const [position, text] of patterns.entries()) {
      // A class is looked for only up to the last `]`, since each failed search would read all the rest.
      const end = text.lastIndexOf(']') + 1;
      const tokens = [...(text.slice(0, end).match(/\[!?.[^\]]*\]|./gsu) ?? []), ...text.slice(end)];
      const rarest = requiredPieces(tokens).reduce((best, piece) => (count(piece) < count(best) ? piece : best));
      const filed = this.#byPiece.get(rarest) ?? [];
      filed.push({ position, text, tokens });
      this.#byPiece.set(rarest, filed);
      this.#lengths.add(rarest.length);
    }
  }

  /** The patterns that match, in the order they were given. */
  matching(name: string, spend?: SpendSteps): string[] {
    if (this.#lengths.size === 0) return [];
    const characters = [...name];
    const pieces = new Set([...this.#lengths].flatMap((length) => piecesOf(name, length)));
    const found = [...pieces]
      .flatMap((piece) => this.#byPiece.get(piece) ?? [])
      .filter((glob) => {
        spend?.(glob.text.length * (characters.length + 1));
        return matches(glob, characters);
      });
    return found.sort((a, b) => a.position - b.position).map(({ text }) => text);
  }
}
