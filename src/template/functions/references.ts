import { didYouMean } from '../diagnostics/suggest.ts';
import { measure } from '../value/measure.ts';
import { toInteger } from '../value/python.ts';
import { selectKey } from '../value/select-path.ts';
import { map, markSecret, string, UNKNOWN, type Value } from '../value/value.ts';
import { spell } from '../versions.ts';
import { type Call, CallError, isListOf, MANY, need, positional, type TemplateFunction } from './call.ts';

export const getParam: TemplateFunction = {
  usage: 'name, or [name, key or index, ...]',
  handlesUnknown: true,
  looksUp: true,
  apply(args, { scope }) {
    const [name, ...path] = args.kind === 'list' ? args.items : [args];
    if (name?.kind === 'unknown') return UNKNOWN;
    let value = scope.parameter(need('string', name, 'the name of the parameter'));
    const secret = value.secret;
    for (const key of path) {
      const index = value.kind !== 'map' && key.kind === 'string' ? toInteger(key) : undefined;
      const next = selectKey(value, index ?? key);
      if (!next) return secret ? markSecret(string('')) : string('');
      value = value.secret ? markSecret(next) : next;
    }
    return value;
  },
};

export const getResource: TemplateFunction = {
  usage: 'resource',
  looksUp: true,
  apply(args, { scope, view }) {
    const name = need('string', args, 'the name of the resource');
    return scope.referTo(name) ? view.reference(name.value) : UNKNOWN;
  },
};

export const ref: TemplateFunction = {
  usage: 'resource or parameter',
  looksUp: true,
  apply(args, call) {
    const name = need('string', args, 'the name');
    return call.scope.hasResource(name.value) ? getResource.apply(args, call) : call.scope.parameter(name);
  },
};

export const getAttr: TemplateFunction = {
  usage: '[resource, attribute, key or index, ...]',
  accepts: (args, { version }) => isListOf(version.version >= '2015-10-15' ? 1 : 2, MANY)(args),
  handlesUnknown: true,
  looksUp: true,
  apply(args, { scope, view, span }) {
    const [resource, ...path] = positional(args, 1);
    if (resource.kind === 'unknown') return UNKNOWN;
    const name = need('string', resource, 'the name of the resource');
    if (!scope.referTo(name) || measure(args).unknown) return UNKNOWN;
    if (path.length > 0) need('string', path[0], 'the name of the attribute');
    return view.attribute(name.value, path, path[0]?.span ?? span);
  },
};

export const cfnGetAtt: TemplateFunction = { ...getAttr, usage: '[resource, attribute]', accepts: isListOf(2) };

export const getFile: TemplateFunction = {
  usage: 'path or URL',
  looksUp: true,
  apply: (args, { scope }) => scope.file(need('string', args, 'the name of the file')),
};

export function resourceFacade(format: 'hot' | 'cfn'): TemplateFunction {
  const parts = ['metadata', 'update_policy', 'deletion_policy'].map((part) => spell({ format }, part));
  return {
    usage: parts.join(', or '),
    accepts: (args) => args.kind === 'string' && parts.includes(args.value),
    looksUp: true,
    apply(args, { scope: { facade } }) {
      if (!facade) throw new CallError('only a nested template stands for a resource');
      const values = [facade.metadata, facade.updatePolicy, string(facade.deletionPolicy)];
      const value = values[parts.indexOf(need('string', args, 'the part').value)] as Value;
      return value.kind === 'null' ? map() : value;
    },
  };
}

export const findInMap: TemplateFunction = {
  usage: '[mapping, key, second key]',
  accepts: isListOf(3),
  looksUp: true,
  apply: (args: Value, { scope, show }: Call): Value =>
    positional(args, 3).reduce((level, key) => {
      const found = selectKey(level, key);
      if (found) return found;
      const help =
        level.kind === 'map' && key.kind === 'string' && !measure(args).secret
          ? didYouMean(key.value, level.entries.keys())
          : undefined;
      throw new CallError(`Mappings has no entry ${show(key)}`, { at: key, help });
    }, scope.mappings),
};

export const getAzs: TemplateFunction = {
  usage: 'region',
  looksUp: true,
  apply: (_, { view }) => view.availabilityZones?.() ?? UNKNOWN,
};
