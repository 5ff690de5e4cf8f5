type Data = Record<string, unknown>;

/** What the contract test needs to put one resource type through its whole life. Its resource is named `subject`. */
export interface Fixture {
  readonly type: string;
  /** It needs an administrator's credentials. */
  readonly admin?: boolean;
  /** Resources that the subject refers to, as a template's `resources` section. */
  readonly around?: Data;
  /** Further parts of the subject's definition, such as `depends_on` or `update_policy`. */
  readonly definition?: Data;
  readonly files?: Record<string, string>;
  /** Properties to create it with. The text `UNIQUE` in any string is replaced by a word that is new for each run. */
  readonly create: Data;
  /** Merged over `create`: must be made in place. Absent only if no property can be. */
  readonly update?: Data;
  /** Merged over both: must replace it. Absent only if no property does. */
  readonly replace?: Data;
  /** Attributes that must match (as by `toMatchObject`) after each stage. All others must resolve without error. */
  readonly expect: { readonly create: Data; readonly update?: Data; readonly replace?: Data };
  /** Why the lab cannot run it. */
  readonly notOnLab?: string;
}
