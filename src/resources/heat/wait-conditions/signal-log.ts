import { ResourceFailure } from '../../../provider/context.ts';
import { isJsonObject, type Json } from '../../../runtime/json.ts';
import { fromPlain } from '../../../template/value/plain.ts';
import { pythonText } from '../../../template/value/python.ts';

/** One signal that a wait condition's handle has received. */
export type Report = { readonly id: string; readonly status: string; readonly reason: string; readonly data: Json };

/** The JSON format of the signals that one kind of handle accepts. */
export interface Dialect {
  readonly keys: Readonly<Record<keyof Report, string>>;
  /** `all`: every key is required, and others are refused. `some`: others are refused. `any`: others are ignored. */
  readonly takes: 'all' | 'some' | 'any';
}

const HEAT_KEYS = { id: 'id', status: 'status', reason: 'reason', data: 'data' };
export const HEAT: Dialect = { keys: HEAT_KEYS, takes: 'some' };
export const SWIFT: Dialect = { keys: HEAT_KEYS, takes: 'any' };
export const AWS: Dialect = {
  keys: { id: 'UniqueId', status: 'Status', reason: 'Reason', data: 'Data' },
  takes: 'all',
};

export const textOf = (value: Json | undefined): string => pythonText(fromPlain(value));

function faultIn(payload: Json, { keys, takes }: Dialect): string | undefined {
  const given = payload ?? {};
  if (!isJsonObject(given)) return 'a signal must be a JSON object';
  const known = Object.values(keys);
  const fits = takes === 'any' || Object.keys(given).every((key) => known.includes(key));
  if (!fits || (takes === 'all' && known.some((key) => given[key] === undefined))) {
    return `a signal has ${takes === 'all' ? 'exactly' : 'no other than'} the keys ${known.join(', ')}`;
  }
  const { [keys.status]: status = 'SUCCESS' } = given;
  return status === 'SUCCESS' || status === 'FAILURE' ? undefined : `${keys.status} must be SUCCESS or FAILURE`;
}

export function refusalOf(payload: Json, dialect: Dialect): string | undefined {
  const fault = faultIn(payload, dialect);
  return fault && `Metadata format invalid: ${fault}`;
}

/** The signals of one handle. A signal with the id of an earlier one replaces it. */
export class SignalLog {
  readonly #reports: Map<string, Report>;

  constructor(reports: readonly Report[] = []) {
    this.#reports = new Map(reports.map((report) => [report.id, report]));
  }

  get reports(): Report[] {
    return [...this.#reports.values()];
  }

  add(payload: Json, dialect: Dialect): Report {
    const refusal = refusalOf(payload, dialect);
    if (refusal) throw new ResourceFailure(refusal);
    const field = (name: keyof Report): Json | undefined =>
      isJsonObject(payload) ? payload[dialect.keys[name]] : undefined;
    // A signal without an id gets the next free number, so that it never replaces a signal with an explicit id.
    let number = this.#reports.size + 1;
    while (field('id') === undefined && this.#reports.has(String(number))) number++;
    const id = textOf(field('id') ?? number);
    const reason = textOf(field('reason') ?? `Signal ${dialect === SWIFT ? id : number} received`);
    const report = { id, reason, status: textOf(field('status') ?? 'SUCCESS'), data: field('data') ?? null };
    this.#reports.set(id, report);
    return report;
  }
}
