const STATUS = /^(?:(.+)_)??(COMPLETE|FAILED|IN_PROGRESS)$/;

/** `CREATE_IN_PROGRESS` as its two halves. A bare status has no action, and anything else is left as the status. */
export function splitStatus(text: string): { action: string | undefined; status: string } {
  const [, action, status = text] = STATUS.exec(text) ?? [];
  return { action, status };
}

export interface StatusFilter {
  readonly actions?: string[];
  readonly statuses?: string[];
}

/** Heat's `status` filter may carry an action too, which then joins the `action` filter. */
export function statusFilter(statuses: readonly string[] = [], actions: readonly string[] = []): StatusFilter {
  const halves = statuses.map((status) => splitStatus(status.toUpperCase()));
  const allActions = [
    ...actions.map((action) => action.toUpperCase()),
    ...halves.flatMap(({ action }) => action ?? []),
  ];
  return {
    actions: allActions.length > 0 ? allActions : undefined,
    statuses: halves.length > 0 ? halves.map(({ status }) => status) : undefined,
  };
}
