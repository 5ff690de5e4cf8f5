import { describe, expect, test } from 'vitest';
import { renderDiagnostic } from '../../src/template/diagnostics/render.ts';
import {
  childEnvironment,
  environmentFromValue,
  environmentToValue,
} from '../../src/template/environment/environment.ts';
import { registryOf } from '../../src/template/environment/registry.ts';
import { maskSecrets, toPlain } from '../../src/template/value/plain.ts';
import { bind, HEAD, places } from './evaluate.ts';

const dependencies = (text: string): Record<string, readonly string[]> =>
  Object.fromEntries([...bind(text).stack.resources].map(([name, { dependsOn }]) => [name, dependsOn]));

test('one run reports every problem, with its place and a suggestion', () => {
  const { diagnostics } = bind(`heat_template_version: 2016-04-08
parameters:
  size: {type: numbr}
  spare: {type: string, defualt: a}
resources:
  disk:
    type: A
    depends_on: [sever]
    properties:
      size: {get_param: size}
      name: {list_concat: [[a]]}
      zone: {get_parm: size}
  server: {type: B, condition: x, deletion_policy: Retian}
output: {}
`);
  const found = diagnostics.map(({ span, help }) => `${span?.line}:${span?.column} ${help}`);
  expect(found.toSorted()).toEqual(
    [
      '3:16 did you mean "number"?',
      '4:3 undefined',
      '4:25 did you mean "default"?',
      '8:18 did you mean "server"?',
      '11:14 "list_concat" needs heat_template_version 2017-09-01 or later',
      '12:14 did you mean "get_param"?',
      '13:21 "condition" needs heat_template_version 2016-10-14 or later',
      '13:52 did you mean "Retain"?',
      '14:1 did you mean "outputs"?',
    ].sort(),
  );
});

test('a diagnostic shows its line with carets', () => {
  const text = `${HEAD}resources:\r\n  a: {type: A, depends_on: [bb]}\r\n  b: {type: A}\r\n`;
  expect(bind(text).errors.map((error) => renderDiagnostic(error, () => text))).toEqual([
    `main.yaml:3:29: error[unknown-resource]: The specified reference "bb" (in a) is incorrect: there is no such resource
  3 |   a: {type: A, depends_on: [bb]}
    |                             ^^ did you mean "b"?`,
  ]);
});

test('a hidden value that breaks a constraint is shown neither in the message nor in the source line', () => {
  const environment = 'parameters:\n  key: hunter2\n';
  const text = `${HEAD}parameters:\n  key: {type: string, hidden: true, constraints: [allowed_pattern: "[a-z]+"]}\n`;
  const bound = bind(text, { environments: [environment] });
  expect(bound.errors.map((error) => renderDiagnostic(error, () => environment))).toEqual([
    `env0.yaml:2:8: error[invalid-parameter]: Parameter 'key' is invalid: ****** does not match pattern "[a-z]+"`,
  ]);
  expect(toPlain(maskSecrets(environmentToValue(bound.environment)))).toMatchObject({ parameters: { key: '******' } });
});

test('a faulty condition refuses the stack even if only an output uses it', () => {
  const text = `${HEAD}conditions: {c: {get_param: ghost}}\noutputs: {o: {value: {if: [c, a, b]}}}`;
  expect(places(bind(text, { missingParameters: 'error' }).errors)).toEqual(['2:29 unknown-parameter']);
});

test('a fault in an output fails validation, but only warns when a stack is made', () => {
  const text = `${HEAD}outputs:\n  out: {value: {get_param: ghost}}\n`;
  expect(bind(text).diagnostics).toMatchObject([{ severity: 'error' }]);
  expect(bind(text, { missingParameters: 'error' }).diagnostics).toMatchObject([{ severity: 'warning' }]);
});

describe('dependencies', () => {
  test('come from depends_on, functions and the branch that is taken', () => {
    const text = `${HEAD}resources:
  a: {type: T}
  b: {type: T, metadata: {x: {get_attr: [a, ip]}}}
  off: {type: T, condition: false}
  c: {type: T, depends_on: [b, "false"], properties: {x: {if: [true, {get_resource: b}, {get_resource: a}]}}}
  d: {type: T, external_id: x, properties: {x: {get_resource: a}}}
`;
    expect(dependencies(text)).toEqual({ a: [], b: ['a'], c: ['b'], d: [] });
  });

  test('a cycle is printed as its path', () => {
    const { errors } = bind(`${HEAD}resources:
  a: {type: T, depends_on: b}
  b: {type: T, properties: {x: {get_resource: c}}}
  c: {type: T, depends_on: a}
`);
    expect(errors).toMatchObject([{ message: 'Circular Dependency Found: a -> b -> c -> a', span: { line: 3 } }]);
  });

  test('opposite branches of an undecided condition make no cycle', () => {
    const { errors, stack } = bind(`${HEAD}parameters: {flag: {type: boolean}}
conditions: {c: {get_param: flag}}
resources:
  a: {type: T, properties: {x: {if: [c, {get_resource: b}]}}}
  b: {type: T, properties: {x: {if: [c, 1, {get_resource: a}]}}}
  maybe: {type: T, condition: c}
`);
    expect(errors).toEqual([]);
    expect(stack.resources.get('maybe')?.uncertain).toBe(true);
  });

  test('a ring of 50,000 is followed to its end', () => {
    const count = 50_000;
    const ring = Array.from({ length: count }, (_, index) => [
      `r${index}`,
      { type: 'T', depends_on: `r${(index + 1) % count}` },
    ]);
    const { errors } = bind(JSON.stringify({ heat_template_version: 'pike', resources: Object.fromEntries(ring) }), {
      limits: { resources: 50_000 },
    });
    expect(errors).toMatchObject([{ message: expect.stringMatching(/r0 -> r1 .* \(49961 more\) .* r49999 -> r0$/) }]);
  });
});

describe('environments', () => {
  const environment = `resource_registry:
  My::Server: server.yaml
  My::*: OS::Heat::*
  resources:
    "web_[0-9]*": {hooks: [pre-create, post-delete], inner: {hooks: pre-update}}
    web_1: {restricted_actions: replace, OS::Heat::Value: OS::Heat::None}
`;
  const text = `${HEAD}resources:
  web_1: {type: My::Value}
  web_x: {type: My::Value}
  net: {type: OS::Quantum::Net}
`;

  test('the registry maps types and sets hooks by pattern', () => {
    expect([...bind(text, { environments: [environment] }).stack.resources.values()]).toMatchObject([
      {
        implementation: { name: 'OS::Heat::None' },
        hooks: ['pre-create', 'post-delete'],
        restrictedActions: ['replace'],
      },
      { implementation: { name: 'OS::Heat::Value' }, hooks: [], restrictedActions: [] },
      { implementation: { name: 'OS::Neutron::Net' } },
    ]);
  });

  test('a wildcard that leads to no type gives way to the exact mapping, and a loop ends', () => {
    const { registry } = bind(text, { environments: [`${environment}  A: B\n  B: A\n`] }).environment;
    expect(registryOf(registry).resolve('My::Server', 'x', () => false)).toEqual({
      kind: 'template',
      file: 'server.yaml',
    });
    expect(registryOf(registry).resolve('A', 'x', () => false)).toEqual({ kind: 'type', name: 'B' });
  });

  test('a child inherits what is written for its inside, and not the mapping to itself', () => {
    const parent = environmentFromValue(environmentToValue(bind(text, { environments: [environment] }).environment));
    const child = childEnvironment(parent, { name: 'web_1' }, new Map(), 'server.yaml');
    expect(toPlain(child.registry)).toEqual({ 'My::*': 'OS::Heat::*', resources: { inner: { hooks: 'pre-update' } } });
  });

  test("a nested template's parameter is merged by its own type", () => {
    const files = { 'child.yaml': `${HEAD}parameters: {hosts: {type: comma_delimited_list}}` };
    const environments = [
      'parameter_merge_strategies: {hosts: merge}\nparameter_defaults: {hosts: a}',
      'parameter_defaults: {hosts: b}',
    ];
    expect(toPlain(environmentToValue(bind(HEAD, { files, environments }).environment))).toMatchObject({
      parameter_defaults: { hosts: ['a', 'b'] },
    });
  });

  test('mistakes point into their file', () => {
    const faulty = 'parameter: {}\nparameters: {ghost: 1}\nresource_registry:\n  resources: {a: {hooks: pre_create}}\n';
    const { errors } = bind(HEAD, { environments: [faulty] });
    expect(places(errors)).toEqual(['1:1 unknown-key', '4:26 invalid-registry', '2:14 unknown-parameter']);
    expect(errors.map(({ span }) => span?.file)).toEqual(Array(3).fill('env0.yaml'));
  });
});
