import { createRequire } from 'node:module';
import { type Context, createContext, Script } from 'node:vm';
import { LRUCache } from 'lru-cache';
import type { RE2JS } from 're2js';
import { chargeWork } from '../../runtime/work-budget.ts';
import type { Limits } from '../limits.ts';
import { countCategories, forAsciiText } from './characters.ts';
import { PatternError, PatternTimeout } from './error.ts';
import { END_OF_LAST_LINE, type Translation, translate } from './translate.ts';

export { PatternError, PatternTimeout };

/** Offsets in UTF-16 units. */
export type MatchRange = readonly [start: number, end: number];
/** The whole match, then each group; `undefined` for a group that took no part. */
export type Match = readonly [MatchRange, ...(MatchRange | undefined)[]];

export interface Search {
  readonly limits: Pick<Limits, 'patternMilliseconds'>;
  /** Only a match at the start of the text counts. */
  readonly anchored?: boolean;
  /** The most matches wanted. */
  readonly count: number;
  /** Called with the work done, in units of about a microsecond. */
  readonly spend?: (steps: number) => void;
}

/** A match that can take at most this many steps runs on the native engine with no time limit. */
const MAX_UNTIMED_WORK = 2_000_000;
/** Text length times program size beyond which even the linear engine is too slow. */
const MAX_LINEAR_WORK = 10_000_000;
const FIRST_TRY_MILLISECONDS = 2;
const MAX_CATEGORIES = 400;
const CACHE_SIZE = 500;

let timer: { readonly script: Script; readonly context: Context } | undefined;

/** Runs `work`, or gives `undefined` if it takes longer than that. */
function withTimeout<T>(milliseconds: number, work: () => T): T | undefined {
  timer ??= { script: new Script('work()'), context: createContext() };
  timer.context.work = work;
  try {
    return timer.script.runInContext(timer.context, { timeout: milliseconds });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return undefined;
    throw error;
  } finally {
    timer.context.work = undefined;
  }
}

/**
 * A regular expression in Python's dialect. Where backtracking could take long it runs on RE2, in linear time; what RE2
 * cannot do (lookarounds, backreferences) runs natively under a time limit.
 */
export class Pattern {
  readonly text: string;
  readonly #translation: Translation;
  readonly #natives = new Map<string, RegExp>();
  #linear: RE2JS | null | undefined;
  /** The members of a group usually check the same value, one after another. */
  #last: { readonly text: string; readonly matches: boolean } | undefined;

  /** `flags` are the letters of Python's inline flags. Throws `PatternError`. */
  constructor(text: string, flags = '') {
    this.text = text;
    this.#translation = translate(text, flags);
  }

  get groupNames(): readonly (string | undefined)[] {
    return this.#translation.groupNames;
  }

  matchesWhole(text: string, limits: Search['limits']): boolean {
    if (this.#last?.text !== text) {
      const [match] = this.find(text, { limits, anchored: true, count: 1, spend: chargeWork });
      this.#last = { text, matches: match?.[0][1] === text.length };
    }
    return this.#last.matches;
  }

  /** Successive matches. Throws `PatternError` when out of time. */
  find(text: string, search: Search): Match[] {
    const { source, factor, degree } = this.#translation;
    const work = source.length * factor * (text.length + 1) ** (degree + (search.anchored ? 1 : 2));
    if (work <= MAX_UNTIMED_WORK) {
      search.spend?.(1 + (source.length + text.length) / 10 + work / 5000);
      return this.#findNatively(this.#nativeFor(text, search), text, search.count);
    }
    const linear = this.#linearFor(text, search);
    if (linear) return this.#findLinearly(linear, text, search);
    const native = this.#nativeFor(text, search);
    for (const milliseconds of [FIRST_TRY_MILLISECONDS, search.limits.patternMilliseconds]) {
      search.spend?.(milliseconds * 500);
      const matches = withTimeout(milliseconds, () => this.#findNatively(native, text, search.count));
      if (matches) return matches;
    }
    throw new PatternTimeout(
      `matching the pattern "${this.text}" took longer than the limit of ${search.limits.patternMilliseconds} ms (limit patternMilliseconds)`,
    );
  }

  /** Unicode categories are slow to compile, and compiling cannot be interrupted, so they are left out for ASCII text. */
  #nativeFor(text: string, { anchored, spend }: Search): RegExp {
    const ascii = !/[^\p{ASCII}]/u.test(text);
    const key = `${ascii} ${anchored}`;
    let native = this.#natives.get(key);
    if (native) return native;
    const { source, foldsCase } = this.#translation;
    const categories = ascii ? 0 : countCategories(source);
    spend?.(source.length + categories * 1000);
    if (categories > MAX_CATEGORIES) throw this.#tooComplex();
    try {
      native = new RegExp(ascii ? forAsciiText(source) : source, `dgu${anchored ? 'y' : ''}${foldsCase ? 'i' : ''}`);
    } catch {
      throw this.#tooComplex();
    }
    this.#natives.set(key, native);
    return native;
  }

  #tooComplex(): PatternError {
    return new PatternError(`the pattern "${this.text}" is too complex to match`);
  }

  #findNatively(native: RegExp, text: string, count: number): Match[] {
    const matches: Match[] = [];
    try {
      for (const found of text.matchAll(native)) {
        const groups = this.groupNames.map((_, index) => found.indices?.groups?.[`g${index + 1}`]);
        if (matches.push([[found.index, found.index + found[0].length], ...groups]) >= count) break;
      }
    } catch {
      throw this.#tooComplex();
    }
    return matches;
  }

  #linearFor(text: string, { count, spend }: Search): RE2JS | undefined {
    const { source } = this.#translation;
    // RE2's `$` does not hold before a final newline.
    if (text.endsWith('\n') && source.includes(END_OF_LAST_LINE)) return undefined;
    if (this.#linear === undefined) {
      const re2: typeof import('re2js') = createRequire(import.meta.url)('re2js');
      try {
        this.#linear = re2.RE2JS.compile(source.replaceAll(END_OF_LAST_LINE, () => '$'));
      } catch {
        this.#linear = null;
      }
      spend?.(10 * (source.length + (this.#linear?.programSize() ?? 0)));
    }
    if (!this.#linear) return undefined;
    // Each of many matches may look as far as the end of the text.
    const work = text.length * this.#linear.programSize() * Math.min(count, text.length);
    if (work > MAX_LINEAR_WORK) return undefined;
    spend?.(work / 200);
    return this.#linear;
  }

  #findLinearly(linear: RE2JS, text: string, { anchored, count }: Search): Match[] {
    const matcher = linear.matcher(text);
    const matches: Match[] = [];
    while (matches.length < count && (anchored ? matcher.lookingAt() : matcher.find())) {
      const groups = this.groupNames.map((_, index): MatchRange | undefined =>
        matcher.start(index + 1) < 0 ? undefined : [matcher.start(index + 1), matcher.end(index + 1)],
      );
      matches.push([[matcher.start(), matcher.end()], ...groups]);
    }
    return matches;
  }
}

const compiled = new LRUCache<string, Pattern>({ max: CACHE_SIZE });

/** Throws `PatternError`. */
export function compilePattern(text: string, flags = ''): Pattern {
  const key = `${flags}/${text}`;
  let pattern = compiled.get(key);
  if (!pattern) {
    pattern = new Pattern(text, flags);
    compiled.set(key, pattern);
  }
  return pattern;
}

/** Throws `PatternError` unless the pattern is valid. */
export function checkPattern(pattern: string): void {
  compilePattern(pattern);
}

/** As for Heat, the first match found at the start must reach the end: `a|ab` does not match "ab". */
export function matchesPattern(pattern: string, text: string, limits: Search['limits']): boolean {
  return compilePattern(pattern).matchesWhole(text, limits);
}
