import { kindOf } from '../diagnostics/report.ts';
import { didYouMean } from '../diagnostics/suggest.ts';
import { CallError, type FaultCode, type FunctionScope } from '../functions/call.ts';
import type { Limits } from '../limits.ts';
import type { Body } from '../model/body.ts';
import { resolveLink } from '../model/file-references.ts';
import type { Facade, Files, ResourceView, StackIdentity, Template } from '../model/model.ts';
import { MASK } from '../value/plain.ts';
import { pythonText, shown } from '../value/python.ts';
import { type StringValue, string, UNKNOWN, type Value } from '../value/value.ts';
import { versionOf } from '../versions.ts';
import { Evaluator } from './evaluator.ts';

export interface StackInputs {
  readonly template: Template;
  readonly body: Body;
  readonly parameters: ReadonlyMap<string, Value>;
  readonly files: Files;
  readonly identity: StackIdentity;
  readonly facade: Facade | undefined;
  readonly limits: Limits;
}

/** Whatever the cloud's region is called, mappings in CloudFormation templates expect one of Amazon's. */
const AWS_REGION = 'ap-southeast-1';
const MAX_SUGGESTIONS = 100;

function pseudoParameters({ format }: Template, { id, name, projectId, region }: StackIdentity): Map<string, Value> {
  if (format === 'hot') {
    return new Map(
      Object.entries({ 'OS::stack_id': id, 'OS::stack_name': name, 'OS::project_id': projectId, 'OS::region': region }),
    );
  }
  const known = [projectId, name, id].every(({ kind }) => kind !== 'unknown');
  const arn = string(`arn:openstack:heat::${pythonText(projectId)}:stacks/${pythonText(name)}/${pythonText(id)}`);
  return new Map(
    Object.entries({
      'AWS::StackId': known ? arn : UNKNOWN,
      'AWS::StackName': name,
      'AWS::Region': string(AWS_REGION),
    }),
  );
}

/** The names that one stack's expressions can use, and its conditions, each decided when it is first needed. */
export class StackScope {
  /** Resources that their conditions switch off. */
  readonly disabled = new Set<string>();
  work = 0;
  readonly #inputs: StackInputs;
  readonly #pseudo: ReadonlyMap<string, Value>;
  readonly #decided = new Map<string, boolean | undefined>();
  readonly #deciding: string[] = [];
  #suggestions = 0;

  constructor(inputs: StackInputs) {
    this.#inputs = inputs;
    this.#pseudo = pseudoParameters(inputs.template, inputs.identity);
  }

  /** `onUse` is called for every resource that an expression refers to. */
  evaluator(view: ResourceView, onUse?: (resource: string) => void): Evaluator {
    const { template, body, limits, facade } = this.#inputs;
    const makeScope = (evaluator: Evaluator): FunctionScope => ({
      version: versionOf(template),
      limits,
      mappings: body.mappings,
      facade,
      note: (work) => {
        this.work += work;
      },
      parameter: (name) => this.#parameter(name),
      hasResource: (name) => body.resources.has(name),
      referTo: (name) => {
        const usable = this.#usable(name, evaluator);
        if (usable) onUse?.(name.value);
        return usable;
      },
      file: (name) => this.#file(name),
      holds: (condition) => this.#holds(condition, evaluator),
    });
    return new Evaluator(makeScope, view);
  }

  suggest(name: StringValue, candidates: Iterable<string>): string | undefined {
    return name.secret || ++this.#suggestions > MAX_SUGGESTIONS ? undefined : didYouMean(name.value, candidates);
  }

  #missing(
    code: FaultCode,
    message: string,
    name: StringValue,
    candidates: Iterable<string>,
    help?: string,
  ): CallError {
    return new CallError(message, { code, at: name, help: this.suggest(name, candidates) ?? help });
  }

  #parameter(name: StringValue): Value {
    const { parameters, body, template } = this.#inputs;
    const value = parameters.get(name.value) ?? this.#pseudo.get(name.value);
    if (value) return value;
    const names = [parameters, this.#pseudo, ...(template.format === 'cfn' ? [body.resources] : [])];
    const candidates = (function* (): Generator<string> {
      for (const table of names) yield* table.keys();
    })();
    const kinds = template.format === 'cfn' ? 'parameter or resource' : 'parameter';
    const message = `The Parameter (${name.secret ? MASK : name.value}) was not provided.`;
    throw this.#missing('unknown-parameter', message, name, candidates, `the template has no such ${kinds}`);
  }

  #usable(name: StringValue, { tentative, subject }: Evaluator): boolean {
    const { resources } = this.#inputs.body;
    const problem = `The specified reference ${shown(name)} (in ${subject}) is incorrect`;
    if (!resources.has(name.value))
      throw this.#missing('unknown-resource', `${problem}: there is no such resource`, name, resources.keys());
    if (!this.disabled.has(name.value)) return resources.get(name.value)?.type !== undefined;
    if (tentative) return false;
    const help = 'put the reference in an "if" with the same condition';
    throw new CallError(`${problem}: its condition switches that resource off`, {
      code: 'unknown-resource',
      at: name,
      help,
    });
  }

  #file(name: StringValue): Value {
    const { files, template } = this.#inputs;
    const text = files.files.get(resolveLink(files, name.value, template.file));
    if (text !== undefined) return string(text);
    throw this.#missing(
      'missing-file',
      `No content found in the "files" section for ${shown(name)}`,
      name,
      files.files.keys(),
    );
  }

  #holds(condition: Value, evaluator: Evaluator): boolean | undefined {
    if (condition.kind === 'unknown') return undefined;
    if (condition.kind === 'null') return true;
    if (condition.kind === 'boolean') return condition.value;
    const { conditions } = this.#inputs.body;
    if (condition.kind !== 'string' || !conditions.has(condition.value)) {
      const help =
        condition.kind === 'string'
          ? this.suggest(condition, conditions.keys())
          : 'expected a boolean or the name of a condition';
      throw new CallError(`Invalid condition ${shown(condition)}`, { code: 'invalid-condition', at: condition, help });
    }
    if (!this.#decided.has(condition.value)) this.#decided.set(condition.value, this.#decide(condition, evaluator));
    return this.#decided.get(condition.value);
  }

  #decide(name: StringValue, evaluator: Evaluator): boolean | undefined {
    const { body, limits } = this.#inputs;
    if (this.#deciding.includes(name.value)) {
      const path = [...this.#deciding.slice(this.#deciding.indexOf(name.value)), name.value].join(' -> ');
      throw new CallError(`Circular definition for condition "${name.value}": ${path}`, {
        code: 'invalid-condition',
        at: name,
      });
    }
    if (this.#deciding.length >= limits.valueDepth) {
      const message = `conditions refer to each other more than ${limits.valueDepth} levels deep (limit valueDepth)`;
      throw new CallError(message, { code: 'limit-exceeded', at: name });
    }
    const definition = body.conditions.get(name.value) as Value;
    this.#deciding.push(name.value);
    let value: Value;
    try {
      value = evaluator.evaluateCondition(definition);
    } finally {
      this.#deciding.pop();
    }
    if (value.kind === 'boolean') return value.value;
    if (value.kind === 'unknown') return undefined;
    const message = `The definition of condition "${name.value}" is invalid: it gives ${kindOf(value)}, not a boolean`;
    throw new CallError(message, { code: 'invalid-condition', at: definition });
  }
}
