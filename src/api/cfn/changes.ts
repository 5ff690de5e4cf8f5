import type { StackView } from '../../app/views.ts';
import { fromPlain } from '../../template/value/plain.ts';
import { map, string, type Value } from '../../template/value/value.ts';
import { CREATE, proposeCreate, proposeUpdate, UPDATE } from '../heat/change-request.ts';
import { SOURCE } from '../heat/source-request.ts';
import { arnOf, parameterText } from '../heat/stack-format.ts';
import { reportValidation } from '../heat/validation.ts';
import { notSupported } from '../http/api-error.ts';
import { type Fields, flag, oneOf, readFields, type ValuesOf } from '../http/fields.ts';
import { type Action, type ActionCall, membersOf, namedStack, requiredParam } from './action.ts';
import { invalidCombination, invalidValue, missingParameter } from './errors.ts';
import type { Params } from './signature.ts';

// The actions that take a template, or change a stack. Each is put into the terms of Heat's own API.

const OPTIONS = {
  DisableRollback: flag('Leave a failed operation as it is.'),
  OnFailure: oneOf(['DO_NOTHING', 'ROLLBACK', 'DELETE'], 'Both of the last two roll back.'),
  UsePreviousTemplate: flag("Keep the stack's template."),
  UsePreviousValue: flag("Keep the parameter's value."),
};

const optionsIn = (params: Params): ValuesOf<typeof OPTIONS> =>
  readFields(OPTIONS, new Map(Object.entries(params).map(([name, value]) => [name, string(value)])));

/** Amazon's parameters that a caller would rely on, and that have no counterpart here. */
const UNSUPPORTED =
  /^(NotificationARNs|StackPolicy\w+|RoleARN|ResourceTypes|RetainResources|RollbackConfiguration|EnableTerminationProtection)\b/;

function refuseUnsupported({ params }: ActionCall): void {
  for (const [key, value] of Object.entries(params)) {
    const name = UNSUPPORTED.exec(key)?.[1];
    if (name && value !== 'false') throw notSupported(name);
  }
}

function requireTemplate({ params }: ActionCall): void {
  if ((params.TemplateBody ?? params.TemplateURL ?? params.TemplateUrl) === undefined)
    throw missingParameter('TemplateBody or TemplateUrl were not given.');
}

function parametersOf(call: ActionCall): { given: Map<string, Value>; kept: Set<string> } {
  const [given, kept] = [new Map<string, Value>(), new Set<string>()];
  for (const member of membersOf(call, 'Parameters')) {
    if (member.ParameterKey === undefined) throw missingParameter('Each of the Parameters must have a ParameterKey.');
    if (optionsIn(member).UsePreviousValue) kept.add(member.ParameterKey);
    else given.set(member.ParameterKey, string(member.ParameterValue ?? ''));
  }
  return { given, kept };
}

/** boto always sends `DisableRollback=false`, so only `true` counts as a conflict with `OnFailure`. */
function disablesRollback({ params }: ActionCall): boolean | undefined {
  const { DisableRollback, OnFailure } = optionsIn(params);
  if (DisableRollback && OnFailure) throw invalidCombination('DisableRollback and OnFailure may not be used together');
  return OnFailure ? OnFailure === 'DO_NOTHING' : DisableRollback;
}

/** A stack's tags are plain words, so a key and its value become `key=value`. */
function tagsOf(call: ActionCall): string[] | undefined {
  const tags = membersOf(call, 'Tags').map(({ Key = '', Value }) => (Value === undefined ? Key : `${Key}=${Value}`));
  const split = tags.find((tag) => tag.includes(','));
  if (split) throw invalidValue(`Invalid tag, "${split}" contains a comma`);
  return tags.length > 0 ? tags : undefined;
}

function bodyOf<F extends Fields>(call: ActionCall, fields: F): ValuesOf<F> {
  const { params } = call;
  const plain = {
    stack_name: params.StackName,
    template: params.TemplateBody,
    template_url: params.TemplateURL ?? params.TemplateUrl,
    timeout_mins: params.TimeoutInMinutes,
    disable_rollback: disablesRollback(call),
    tags: tagsOf(call),
  };
  const members = Object.entries(plain).map(([name, value]) => [name, fromPlain(value ?? null)] as const);
  return readFields(fields, new Map([...members, ['parameters', map(parametersOf(call).given)]]));
}

const idOf = (stack: StackView): object => ({ StackId: arnOf(stack) });

export const CreateStack: Action = async (call) => {
  refuseUnsupported(call);
  requireTemplate(call);
  requiredParam(call, 'StackName');
  const { proposal } = await proposeCreate(call, bodyOf(call, CREATE));
  return idOf(await proposal.apply({ unbounded: true }));
};

export const UpdateStack: Action = async (call) => {
  refuseUnsupported(call);
  const keepsTemplate = optionsIn(call.params).UsePreviousTemplate;
  if (!keepsTemplate) requireTemplate(call);
  const stack = await namedStack(call);
  const body = bodyOf(call, UPDATE);
  if (keepsTemplate && (body.template ?? body.template_url) !== undefined)
    throw invalidCombination('UsePreviousTemplate and a template may not be used together');
  // Keeping anything is a PATCH, in which every parameter that is not named has to be cleared.
  const { kept } = parametersOf(call);
  const patch = keepsTemplate || kept.size > 0;
  const declared = patch ? Object.keys((await call.stacks.show(stack.id, { outputs: false })).parameters) : [];
  const clear_parameters = declared.filter((name) => !kept.has(name));
  const tags = body.tags ?? [...stack.tags];
  const { proposal } = await proposeUpdate(call, stack, { ...body, tags, clear_parameters }, { patch });
  return idOf(await proposal.apply({ unbounded: true }));
};

export const CancelUpdateStack: Action = async (call) => {
  const { id, stack_status } = await namedStack(call);
  if (stack_status !== 'UPDATE_IN_PROGRESS') throw notSupported(`Cancelling update when stack is ${stack_status}`);
  await call.stacks.cancel(id, { rollback: true });
  return {};
};

export const DeleteStack: Action = async (call) => {
  refuseUnsupported(call);
  const proposal = await call.stacks.proposeDelete((await namedStack(call)).id);
  await proposal.apply({ unbounded: true });
  return {};
};

export const ValidateTemplate: Action = async (call) => {
  requireTemplate(call);
  const report = await reportValidation(call, bodyOf(call, SOURCE));
  const Parameters = Object.entries(report.Parameters).map(([ParameterKey, { Default, Description, NoEcho }]) => ({
    ParameterKey,
    DefaultValue: Default ? parameterText(Default.value) : '',
    Description,
    NoEcho,
  }));
  return { Description: report.Description, Parameters };
};

/** Heat answers with this address too: it has no prices to estimate from. */
export const EstimateTemplateCost: Action = async () => ({ Url: 'http://en.wikipedia.org/wiki/Gratis' });
