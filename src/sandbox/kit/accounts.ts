export const REGION = 'RegionOne';
export const PASSWORD = 'sandbox';

/** The users that every sandbox starts with, each in a project of the same name. */
export const ACCOUNTS = {
  admin: { userId: 'a0000000000040008000000000000001', projectId: 'b0000000000040008000000000000001' },
  demo: { userId: 'a0000000000040008000000000000002', projectId: 'b0000000000040008000000000000002' },
  other: { userId: 'a0000000000040008000000000000003', projectId: 'b0000000000040008000000000000003' },
} as const;

export type AccountName = keyof typeof ACCOUNTS;
