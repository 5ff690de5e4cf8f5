import type { World } from '../support/world.ts';

type Data = Record<string, unknown>;

/**
 * What the contract test needs to put one resource type through its whole life. Its resource is named `subject`. A type
 * may have several fixtures, for properties that exclude each other.
 */
export interface Fixture {
  readonly type: string;
  /** Tells it from the type's other fixtures. */
  readonly variant?: string;
  /** It needs an administrator's credentials. */
  readonly admin?: boolean;
  /** Resources that the subject refers to, as a template's `resources` section. */
  readonly around?: Data;
  /** More such resources, which the cloud deletes with the subject, so that they come and go with it. */
  readonly consumed?: Data;
  /** Further parts of the subject's definition, such as `depends_on` or `update_policy`. */
  readonly definition?: Data;
  readonly files?: Record<string, string>;
  /** Properties to create it with. The text `UNIQUE` in any string is replaced by a word that is new for each run. */
  readonly create: Data;
  /** Merged over `create`: must be made in place. One of a type's fixtures must have it, if any property can be. */
  readonly update?: Data;
  /** Merged over both: must replace it. One of a type's fixtures must have it, if any property does. */
  readonly replace?: Data;
  /** Attributes that must match (as by `toMatchObject`) after each stage. All others must resolve without error. */
  readonly expect: { readonly create: Data; readonly update?: Data; readonly replace?: Data };
  /** Attributes that have no value by themselves, each with what must follow it in `get_attr`. */
  readonly selectors?: Record<string, readonly string[]>;
  /** Plays the guest: called every second, for as long as an operation on the subject is running. */
  guest?(world: World, stack: string): Promise<void>;
  /** Why drift cannot show what `update` changes. */
  readonly unobserved?: string;
  /** Every update replaces it, so no plan is ever empty. */
  readonly alwaysReplaced?: boolean;
  /** Why only a real cloud can run it. */
  readonly notOnSandbox?: string;
  /** Properties that rule out part of the contract, and that have tests of their own. */
  readonly testedApart?: readonly string[];
  /** It relies on the project having only one network, so on a real cloud no other fixture may run beside it. */
  readonly alone?: boolean;
  /** Why the lab cannot run it. */
  readonly notOnLab?: string;
}

export const ref = (name: string): object => ({ get_resource: name });
