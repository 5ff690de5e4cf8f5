import { readFileSync } from 'node:fs';
import type { Json } from '../../src/runtime/json.ts';

export interface HeatProperty {
  readonly type: string;
  readonly required: boolean;
  readonly update_allowed: boolean;
  readonly immutable: boolean;
  readonly support_status: string;
  readonly default?: Json;
  readonly constraints?: readonly Readonly<Record<string, Json>>[];
  readonly schema?: Readonly<Record<string, HeatProperty>>;
  readonly items?: HeatProperty;
  readonly implemented?: false;
  readonly allow_conversion?: boolean;
}

export interface HeatTranslation {
  readonly rule: 'resolve' | 'replace' | 'add' | 'delete';
  readonly path: readonly string[];
  readonly from?: readonly string[];
  readonly from_subpath?: readonly string[];
  readonly entity_from?: string;
  readonly when_set?: string;
}

export interface HeatType {
  readonly support_status: string;
  readonly accepts_anything?: boolean;
  readonly required_extensions?: readonly string[];
  readonly properties: Readonly<Record<string, HeatProperty>>;
  readonly update_policy?: Readonly<Record<string, HeatProperty>>;
  readonly attributes: Readonly<Record<string, { readonly type: string | null; readonly support_status: string }>>;
  readonly translations?: readonly HeatTranslation[];
}

const file = new URL('../conformance/data/resource-types.json', import.meta.url);

/** What Heat declares for each of its resource types. */
export const heatTypes: Readonly<Record<string, HeatType>> = JSON.parse(readFileSync(file, 'utf8')).types;
