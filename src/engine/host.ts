import type { JsonObject } from '../runtime/json.ts';
import type { ObjectContext } from './context.ts';

export interface SoftwareConfig {
  readonly id: string;
  readonly name: string;
  readonly group: string;
  /** Text, or a map for structured configs and components. */
  readonly config: string | JsonObject;
  readonly inputs: readonly JsonObject[];
  readonly outputs: readonly JsonObject[];
  readonly options: JsonObject;
  readonly createdAt: number;
}

/** One project's software configs, which the API also serves. */
export interface SoftwareConfigs {
  get(id: string): Promise<SoftwareConfig | undefined>;
  put(config: SoftwareConfig): Promise<void>;
  delete(id: string): Promise<void>;
}

/** How servers and other outside parties reach a resource. */
export interface Guests {
  /** Where a POST signals this resource: a signed URL that needs no token (`cfn`), or the one in Heat's API. */
  signalUrl(ctx: ObjectContext, kind: 'cfn' | 'heat'): Promise<string>;
}

/** What types need besides the cloud. `stacks` supplies it, bound to the stack's project. */
export interface Host {
  readonly configs: SoftwareConfigs;
  readonly guests: Guests;
}
