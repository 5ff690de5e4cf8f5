import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { renderDiagnostic } from '../../src/template/diagnostics/render.ts';
import { maskSecrets, toJsonText, toPlain } from '../../src/template/value/plain.ts';
import { hasSecret, hasUnknown } from '../../src/template/value/value.ts';
import { HOT_VERSIONS } from '../../src/template/versions.ts';
import { bind, evaluate, NOTHING_EXISTS } from './evaluate.ts';

const CALLS = [
  '{list_join: [",", [a, X]]}',
  '{str_replace: {template: a-k, params: {k: X}}}',
  '{str_replace_vstrict: {template: X, params: {"2": b}}}',
  '{str_split: [",", X, 0]}',
  '{digest: [md5, X]}',
  '{make_url: {host: h, password: X}}',
  '{map_merge: [{a: 1}, {b: X}]}',
  '{map_replace: [{a: b}, {values: {b: X}}]}',
  '{list_concat: [[a], [X]]}',
  '{list_concat_unique: [[a], [X]]}',
  '{filter: [[a], [a, X]]}',
  '{contains: [X, [a]]}',
  '{repeat: {for_each: {k: [X]}, template: {name: a-k}}}',
  '{repeat: {for_each: {k: [X]}, template: {a-k: 1}}}',
  '{yaql: {expression: $.data.toUpper(), data: X}}',
  '{if: [true, X, b]}',
];

describe('marks', () => {
  test.each(CALLS)('pass through %s', (call) => {
    const unknown = evaluate(call.replace('X', '{get_param: later}'));
    const secret = evaluate(call.replace('X', '{get_param: [vault, keys, 0]}'));
    expect([...unknown.errors, ...secret.errors]).toEqual([]);
    expect(hasUnknown(unknown.value)).toBe(true);
    expect(hasSecret(secret.value)).toBe(true);
    expect(toJsonText(maskSecrets(secret.value))).not.toMatch(/hunter/i);
  });

  test('stay on the members that have them', () => {
    const merged = evaluate('{map_merge: [{a: 1}, {b: {get_param: password}, c: {get_param: later}}]}').value;
    expect(toPlain(maskSecrets(merged))).toEqual({ a: 1, b: '******', c: undefined });
    const rules = evaluate('{repeat: {for_each: {P: ["22", "80"]}, template: {port: P, group: {get_param: later}}}}');
    expect(toPlain(rules.value)).toEqual([{ port: '22' }, { port: '80' }]);
  });

  test.each([
    '{list_concat: [{get_param: password}]}',
    '{str_split: [",", "a,b", {get_param: password}]}',
    '{digest: [{get_param: password}, a]}',
    '{make_url: {port: {get_param: [vault, key]}}}',
    '{yaql: {expression: "int($.data.substring(1))", data: {get_param: password}}}',
    '{get_resource: {get_param: password}}',
    '{get_param: {get_param: password}}',
    '{get_file: {get_param: password}}',
    '{if: [{get_param: password}, a, b]}',
  ])('keep a secret out of the error of %s', (expression) => {
    const { errors } = evaluate(expression);
    expect(errors).toHaveLength(1);
    expect(errors[0]?.span?.line).toBe(8);
    expect(JSON.stringify(errors)).not.toContain('unter2');
  });
});

test('every faulty call of an expression is reported', () => {
  const { errors } = evaluate('[{get_param: pasword}, {str_split: [",", a, 3]}, {Ref: x}]');
  const lines = errors.map((error) => renderDiagnostic(error, () => undefined));
  expect(lines).toEqual([
    expect.stringMatching(/^main.yaml:8:25: error\[unknown-parameter\].*\n {2}did you mean "password"\?$/),
    expect.stringContaining('between 0 and 0, not 3'),
    expect.stringContaining('use get_resource or get_param'),
  ]);
});

test('a branch that may not be taken is checked for names, but not for values', () => {
  const branch = (value: string): number => evaluate(`{if: [{get_param: later}, ${value}, b]}`).errors.length;
  expect(branch('{str_split: [",", a, 3]}')).toBe(0);
  expect(branch('{get_resource: ghost}')).toBe(1);
});

test("CloudFormation's pseudo parameters", () => {
  const { stack } = bind(
    'HeatTemplateFormatVersion: "2012-12-12"\nOutputs: {a: {Value: [{Ref: "AWS::StackId"}, {Ref: "AWS::StackName"}]}}',
  );
  const values = [...stack.outputs.values()].map(({ value }) => toPlain(stack.evaluate(value, NOTHING_EXISTS)));
  expect(values).toEqual([['arn:openstack:heat::p-1:stacks/demo/id-1', 'demo']]);
});

test('any expression gives a value or diagnostics, and never shows a secret', () => {
  const names = HOT_VERSIONS.slice(-1).flatMap(({ functions, conditionFunctions }) => [
    ...functions,
    ...conditionFunctions,
  ]);
  const keys = [
    'template',
    'params',
    'for_each',
    'permutations',
    'keys',
    'values',
    'expression',
    'data',
    'port',
    'query',
    '__proto__',
  ];
  const leaf = fc.constantFrom<unknown>(
    '',
    'a',
    ',',
    'md5',
    '$.data',
    0,
    -1,
    1.5,
    true,
    false,
    null,
    ...['later', 'password', 'vault'].map((name) => ({ get_param: name })),
  );
  const { call } = fc.letrec((tie) => ({
    any: fc.oneof({ maxDepth: 4 }, leaf, leaf, tie('list'), tie('map'), tie('call')),
    list: fc.array(tie('any'), { maxLength: 3 }),
    map: fc.dictionary(fc.constantFrom(...keys), tie('any'), { maxKeys: 3 }),
    call: fc
      .tuple(fc.constantFrom(...names), fc.oneof(tie('list'), tie('map'), leaf))
      .map(([name, args]) => ({ [name]: args })),
  }));
  const check = (expression: unknown): void => {
    const { value, errors } = evaluate(JSON.stringify(expression));
    for (const { span } of errors) expect(span?.line).toBe(8);
    expect(JSON.stringify(errors) + toJsonText(maskSecrets(value))).not.toContain('hunter2');
  };
  fc.assert(fc.property(call, check), { seed: 3, numRuns: 1500 });
});
