import type { ResourceType } from '../../provider/resource-type.ts';
import type { JsonObject } from '../../runtime/json.ts';
import type { PropertySchema } from '../../template/schema/schema.ts';
import {
  CFN_TYPES,
  cfnConstraint,
  hotConstraints,
  mapValues,
  offeredAttributes,
  offeredProperties,
} from './type-format.ts';

const PARAMETER_TYPES = {
  string: 'string',
  integer: 'number',
  number: 'number',
  boolean: 'boolean',
  list: 'comma_delimited_list',
  map: 'json',
  any: 'json',
} as const;

const shortName = ({ type }: ResourceType): string => type.slice(type.lastIndexOf(':') + 1);

function hotTemplate(type: ResourceType): JsonObject {
  const [name, properties] = [shortName(type), offeredProperties(type.properties)];
  return {
    heat_template_version: '2016-10-14',
    description: `Initial template of ${name}`,
    parameters: mapValues(properties, (property) => ({
      type: PARAMETER_TYPES[property.type],
      description: property.doc,
      default: property.default,
      constraints: hotConstraints(property.constraints),
    })),
    resources: { [name]: { type: type.type, properties: mapValues(properties, (_, key) => ({ get_param: key })) } },
    outputs: {
      ...mapValues(offeredAttributes(type), ({ doc }, key) => ({ value: { get_attr: [name, key] }, description: doc })),
      'OS::stack_id': { value: { get_resource: name } },
    },
  };
}

function cfnParameter({ type, doc, default: fallback, constraints = [] }: PropertySchema): JsonObject {
  const expressible = constraints.filter(({ kind }) => kind !== 'custom' && kind !== 'modulo');
  const head = { Type: CFN_TYPES[PARAMETER_TYPES[type]], Description: doc, Default: fallback };
  const words = type === 'boolean' ? { AllowedValues: ['True', 'true', 'False', 'false'] } : {};
  return Object.assign(head, ...expressible.map(cfnConstraint), words);
}

function cfnTemplate(type: ResourceType): JsonObject {
  const [name, properties] = [shortName(type), offeredProperties(type.properties)];
  const reference = ({ type }: PropertySchema, key: string): JsonObject =>
    type === 'list' ? { 'Fn::Split': [',', { Ref: key }] } : { Ref: key };
  return {
    HeatTemplateFormatVersion: '2012-12-12',
    Description: `Initial template of ${name}`,
    Parameters: mapValues(properties, cfnParameter),
    Resources: { [name]: { Type: type.type, Properties: mapValues(properties, reference) } },
    Outputs: {
      ...mapValues(offeredAttributes(type), ({ doc }, key) => ({
        Value: { 'Fn::GetAtt': [name, key] },
        Description: doc,
      })),
      'OS::stack_id': { Value: { Ref: name } },
    },
  };
}

/** A template that wraps one resource: a parameter for each property, an output for each attribute. */
export const sampleTemplate = (type: ResourceType, format: 'hot' | 'cfn'): JsonObject =>
  format === 'hot' ? hotTemplate(type) : cfnTemplate(type);
