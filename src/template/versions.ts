/** What one version of the template language has. */
export interface TemplateVersion {
  readonly key: string;
  readonly version: string;
  readonly format: 'hot' | 'cfn';
  readonly aliases: readonly string[];
  readonly sections: readonly string[];
  readonly functions: readonly string[];
  /** Functions of earlier versions. Using one is an error, whereas any other unknown name is plain data. */
  readonly removedFunctions: readonly string[];
  readonly conditionFunctions: readonly string[];
  readonly resourceKeys: readonly string[];
  readonly outputKeys: readonly string[];
  readonly deletionPolicies: readonly string[];
  readonly parameterKeys: readonly string[];
  readonly parameterTypes: readonly string[];
  readonly parameterConstraints: readonly string[];
  readonly pseudoParameters: readonly string[];
}

type Additions = { readonly [K in Exclude<keyof TemplateVersion, 'key' | 'version' | 'format'>]?: string };

/** Each addition is a list of names with spaces between. Aliases are not inherited. */
function extend(base: TemplateVersion, version: string, additions: Additions): TemplateVersion {
  const next = { ...base, version, aliases: [] as readonly string[] };
  for (const name of Object.keys(additions) as (keyof Additions)[]) {
    next[name] = [...next[name], ...(additions[name] as string).split(' ')];
  }
  return { ...next, functions: next.functions.filter((name) => !next.removedFunctions.includes(name)) };
}

const EMPTY: TemplateVersion = {
  key: 'heat_template_version',
  version: '',
  format: 'hot',
  aliases: [],
  sections: [],
  functions: [],
  removedFunctions: [],
  conditionFunctions: [],
  resourceKeys: [],
  outputKeys: [],
  deletionPolicies: ['Delete', 'Retain', 'Snapshot'],
  parameterKeys: [],
  parameterTypes: [],
  parameterConstraints: [],
  pseudoParameters: [],
};

const CFN_IN_HOT = 'Fn::Base64 Fn::GetAZs Fn::Join Fn::MemberListToMap Fn::Replace Fn::ResourceFacade Fn::Split Ref';

const HEAT_CFN = extend({ ...EMPTY, key: 'HeatTemplateFormatVersion', format: 'cfn' }, '2012-12-12', {
  sections: 'AWSTemplateFormatVersion HeatTemplateFormatVersion Description Mappings Parameters Resources Outputs',
  functions: `${CFN_IN_HOT} Fn::Select Fn::FindInMap Fn::GetAtt`,
  resourceKeys: 'Type Properties Metadata DependsOn DeletionPolicy UpdatePolicy Description',
  outputKeys: 'Description Value',
  parameterKeys:
    'Type Default NoEcho AllowedValues AllowedPattern MaxLength MinLength MaxValue MinValue Description ' +
    'ConstraintDescription Label',
  parameterTypes: 'String Number CommaDelimitedList Json Boolean',
  pseudoParameters: 'AWS::StackId AWS::StackName AWS::Region',
});

const AWS_CFN = extend({ ...HEAT_CFN, key: 'AWSTemplateFormatVersion' }, '2010-09-09', {
  sections: 'Conditions',
  functions: 'Fn::If',
  conditionFunctions: 'Fn::And Fn::Equals Fn::FindInMap Fn::Not Fn::Or Ref',
  resourceKeys: 'Condition',
  outputKeys: 'Condition',
});

const HOT_HISTORY: Readonly<Record<string, Additions>> = {
  '2013-05-23': {
    sections: 'heat_template_version description parameter_groups parameters resources outputs',
    functions: `${CFN_IN_HOT} Fn::Select get_attr get_file get_param get_resource list_join resource_facade str_replace`,
    resourceKeys: 'type properties metadata depends_on deletion_policy update_policy description',
    outputKeys: 'description value',
    parameterKeys: 'type description default schema constraints hidden label immutable',
    parameterTypes: 'string number comma_delimited_list json boolean',
    parameterConstraints: 'range length allowed_values allowed_pattern custom_constraint',
    pseudoParameters: 'OS::stack_id OS::stack_name OS::region OS::project_id',
  },
  '2014-10-16': { removedFunctions: CFN_IN_HOT },
  '2015-04-30': { functions: 'digest repeat' },
  '2015-10-15': { functions: 'str_split', removedFunctions: 'Fn::Select' },
  '2016-04-08': { functions: 'map_merge' },
  '2016-10-14': {
    aliases: 'newton',
    sections: 'conditions',
    functions: 'if map_replace yaql',
    conditionFunctions: 'and equals get_param not or',
    resourceKeys: 'external_id condition',
    outputKeys: 'condition',
    deletionPolicies: 'delete retain snapshot',
  },
  '2017-02-24': { aliases: 'ocata', functions: 'filter str_replace_strict', parameterConstraints: 'modulo' },
  '2017-09-01': {
    aliases: 'pike',
    functions: 'contains list_concat list_concat_unique make_url str_replace_vstrict',
    conditionFunctions: 'contains yaql',
  },
  '2018-03-02': { aliases: 'queens', parameterKeys: 'tags' },
  '2018-08-31': { aliases: 'rocky' },
  '2021-04-16': { aliases: 'wallaby' },
};

/** Oldest first. */
export const HOT_VERSIONS: readonly TemplateVersion[] = Object.entries(HOT_HISTORY).reduce<TemplateVersion[]>(
  (older, [version, additions]) => older.concat(extend(older.at(-1) ?? EMPTY, version, additions)),
  [],
);

export const TEMPLATE_VERSIONS: readonly TemplateVersion[] = [AWS_CFN, HEAT_CFN, ...HOT_VERSIONS];

export function versionOf(template: { readonly version: string }): TemplateVersion {
  return TEMPLATE_VERSIONS.find(({ version }) => version === template.version) as TemplateVersion;
}

/** A HOT key as the format spells it: `depends_on` is `DependsOn` in CloudFormation. */
export function spell({ format }: Pick<TemplateVersion, 'format'>, key: string): string {
  return format === 'hot' ? key : key.replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase());
}

type Feature =
  'sections' | 'functions' | 'conditionFunctions' | 'resourceKeys' | 'parameterKeys' | 'parameterConstraints';

/** Help for a name that only a later version of HOT has. */
export function needsVersion(current: TemplateVersion, feature: Feature, name: string): string | undefined {
  if (current.format !== 'hot' || current[feature].includes(name)) return undefined;
  const first = HOT_VERSIONS.find((later) => later.version > current.version && later[feature].includes(name));
  return first && `"${name}" needs heat_template_version ${first.version} or later`;
}
