/** Places where Brazier's answer differs on purpose, and why. */
export const KNOWN_DIFFERENCES: readonly (readonly [place: RegExp, reason: string])[] = [
  [/ message$/, 'Messages keep only the key phrases.'],
  [/^(cycle|nested-itself):/, 'Heat answers with 500.'],
  [/^group-(type|member): validate:/, "Validation also looks at a group's members."],
  [
    /^(bad-rollback: create|missing: .*(sort_dir|support_status)=\w+): type$/,
    'A bad argument is always HTTPBadRequest.',
  ],
  [/^conflict: create: type$/, "A type's own rules all give StackValidationFailed."],
  [/^stack: nothing: type$/, 'An unknown address gets an error body too.'],
  [/stack_user_project_id$/, 'No project is made for each stack.'],
  [/^stack: list: .* description$/, 'Lists show the description.'],
  [/^stack: child: body stack tags/, "A nested stack has its root's tags."],
  [/^stack: environment: body resource_registry/, 'The registry is shown as it was given.'],
  [/^stack: event: body event resource_properties/, 'Events show defaults too.'],
  [/^failure: after fixed again: (resources \/a|events a)$/, 'A failed update is tried again in place; Heat replaces.'],
  [/^failure: created: resources \/a$/, 'A failed resource keeps the id of what it made.'],
  [/^config: .* inputs 0 description$/, 'An input always has a description.'],
  [/^update: after delete: isNewer$/, 'A delete sets deletion_time alone.'],
  [/^create-rollback: after afterwards: isNewer$/, 'The rollback and the update may fall in one second.'],
  [/^create-rollback: created: outputs/, 'Outputs stay listed after a create has been rolled back.'],
  [
    /^(update: after replacing|failure: after rolled back|supersede: .*): events/,
    'What is replaced or overtaken gets no events of an update.',
  ],
  [/^actions: after (resume when running|suspend again):/, 'Suspend and resume can always be repeated.'],
  [
    /^(nested: after the same|chain: after shorter): (resources|events)/,
    'A nested stack that stays as it is, is not updated.',
  ],
  [
    /^cancel: after cancel_\w+: (resources|events)/,
    'A cancel stops waiting at once, and nothing is deleted until all else is done.',
  ],
];
