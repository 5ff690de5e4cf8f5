import type { Report } from '../diagnostics/report.ts';
import type { Value } from '../value/value.ts';
import { needsVersion, type TemplateVersion } from '../versions.ts';
import { CallError, type TemplateFunction } from './call.ts';
import {
  cfnSelect,
  contains,
  filter,
  listConcat,
  listConcatUnique,
  mapMerge,
  mapReplace,
  memberListToMap,
} from './collections.ts';
import { and, cfnNot, choice, equals, not, or } from './conditions.ts';
import { makeUrl } from './make-url.ts';
import {
  cfnGetAtt,
  findInMap,
  getAttr,
  getAzs,
  getFile,
  getParam,
  getResource,
  ref,
  resourceFacade,
} from './references.ts';
import { repeat } from './repeat.ts';
import { cfnBase64, cfnReplace, cfnSplit, digest, listJoin, strReplace, strSplit } from './strings.ts';
import { yaql } from './yaql.ts';

/** Every function of every version; `versions.ts` says which version has which. */
export const FUNCTIONS: Readonly<Record<string, TemplateFunction>> = {
  and,
  contains,
  digest,
  equals,
  filter,
  get_attr: getAttr,
  get_file: getFile,
  get_param: getParam,
  get_resource: getResource,
  if: choice,
  list_concat: listConcat,
  list_concat_unique: listConcatUnique,
  list_join: listJoin,
  make_url: makeUrl,
  map_merge: mapMerge,
  map_replace: mapReplace,
  not,
  or,
  repeat,
  resource_facade: resourceFacade('hot'),
  str_replace: strReplace('lenient'),
  str_replace_strict: strReplace('strict'),
  str_replace_vstrict: strReplace('very strict'),
  str_split: strSplit,
  yaql,
  'Fn::And': and,
  'Fn::Base64': cfnBase64,
  'Fn::Equals': equals,
  'Fn::FindInMap': findInMap,
  'Fn::GetAZs': getAzs,
  'Fn::GetAtt': cfnGetAtt,
  'Fn::If': choice,
  'Fn::Join': listJoin,
  'Fn::MemberListToMap': memberListToMap,
  'Fn::Not': cfnNot,
  'Fn::Or': or,
  'Fn::Replace': cfnReplace,
  'Fn::ResourceFacade': resourceFacade('cfn'),
  'Fn::Select': cfnSelect,
  'Fn::Split': cfnSplit,
  Ref: ref,
};

const SUCCESSORS: Readonly<Record<string, string>> = {
  Ref: 'get_resource or get_param',
  'Fn::Join': 'list_join',
  'Fn::Split': 'str_split',
  'Fn::Replace': 'str_replace',
  'Fn::Select': 'a path in get_param or get_attr',
  'Fn::ResourceFacade': 'resource_facade',
};

export interface WrittenCall {
  readonly name: string;
  readonly args: Value;
}

/** A call is a map whose only key is one of the names. */
export function callIn(value: Value, ...names: readonly (readonly string[])[]): WrittenCall | undefined {
  if (value.kind !== 'map' || value.entries.size !== 1) return undefined;
  const [name, args] = value.entries.entries().next().value as [string, Value];
  return names.some((list) => list.includes(name)) ? { name, args } : undefined;
}

export function findCall(value: Value, version: TemplateVersion, inCondition: boolean): WrittenCall | undefined {
  return callIn(value, version.functions, version.removedFunctions, inCondition ? version.conditionFunctions : []);
}

/** The function of a call that is allowed where it stands and well formed. Throws `CallError`. */
export function checkCall(
  { name, args }: WrittenCall,
  version: TemplateVersion,
  inCondition: boolean,
): TemplateFunction {
  if (version.removedFunctions.includes(name)) {
    const help = SUCCESSORS[name] && `use ${SUCCESSORS[name]}`;
    throw new CallError(`this function is not supported in version ${version.version} of HOT`, { help });
  }
  if (inCondition && !version.conditionFunctions.includes(name)) {
    const help =
      needsVersion(version, 'conditionFunctions', name) ??
      `a condition can use ${version.conditionFunctions.join(', ')}`;
    throw new CallError('this function cannot be used in a condition', { help });
  }
  const definition = FUNCTIONS[name] as TemplateFunction;
  const isCall = (value: Value): boolean =>
    value.kind === 'unknown' || findCall(value, version, inCondition) !== undefined;
  if (args.kind === 'unknown' || (definition.accepts?.(args, { version, isCall }) ?? true)) return definition;
  throw new CallError('incorrect arguments', { help: `write ${name}: ${definition.usage}` });
}

/** Checks the form of the calls in a condition without evaluating it. False if any is faulty. */
export function checkConditionCalls(value: Value, version: TemplateVersion, report: Report): boolean {
  const call = findCall(value, version, true);
  try {
    if (call) checkCall(call, version, true);
  } catch (error) {
    if (!(error instanceof CallError)) throw error;
    report.error(
      'malformed-call',
      `${call?.name}: ${error.message}`,
      error.details.at?.span ?? value.span,
      error.details.help,
    );
    return false;
  }
  const inner = value.kind === 'list' ? value.items : value.kind === 'map' ? [...value.entries.values()] : [];
  return inner.map((item) => checkConditionCalls(item, version, report)).every(Boolean);
}
