/** `problem` keeps stacks from working. `note` is a limit of this cloud that is worth knowing. */
export type Verdict = 'ok' | 'note' | 'problem';

export interface Finding {
  readonly name: string;
  readonly verdict: Verdict;
  readonly detail: string;
}

export interface EndpointReport extends Finding {
  /** Absent if the catalog does not have the service. */
  readonly url?: string;
  readonly microversions?: { readonly min: string; readonly max: string };
}

/** What `brazier doctor` found. If signing in fails, the other parts are empty. */
export interface DoctorReport {
  /** True if no finding is a problem. */
  readonly healthy: boolean;
  readonly sign_in: Finding;
  readonly clock?: Finding;
  readonly endpoints: readonly EndpointReport[];
  /** The features that need a later microversion than the cloud has. */
  readonly microversions: readonly Finding[];
  /** The Neutron extensions that some type needs. */
  readonly extensions: { readonly present: readonly string[]; readonly missing: readonly string[] };
  readonly quotas: readonly Finding[];
  readonly types: {
    readonly supported: readonly string[];
    /** The reason, by type. */
    readonly unsupported: Readonly<Record<string, string>>;
  };
  readonly guarantees: readonly Finding[];
}

export const finding = (name: string, verdict: Verdict, detail: string): Finding => ({ name, verdict, detail });
