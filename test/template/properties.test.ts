import { expect, test } from 'vitest';
import { isError } from '../../src/template/diagnostics/diagnostic.ts';
import { Report } from '../../src/template/diagnostics/report.ts';
import { DEFAULT_LIMITS as limits } from '../../src/template/limits.ts';
import { parseYaml } from '../../src/template/parse/yaml.ts';
import { violations } from '../../src/template/schema/constraints.ts';
import { checkProperties } from '../../src/template/schema/properties.ts';
import type { PropertySchemas, Translation } from '../../src/template/schema/schema.ts';
import { maskSecrets, toPlain } from '../../src/template/value/plain.ts';
import { map, string, UNKNOWN } from '../../src/template/value/value.ts';
import { places } from './evaluate.ts';

const doc = '';
const schemas: PropertySchemas = {
  name: { type: 'string', doc, required: true },
  size: { type: 'integer', doc, default: 1, constraints: [{ kind: 'range', min: 1 }] },
  shared: { type: 'boolean', doc },
  gateway: { type: 'string', doc, nullMeans: '' },
  password: { type: 'string', doc, secret: true, constraints: [{ kind: 'allowed_pattern', pattern: '\\w+' }] },
  legacy: { type: 'string', doc, refused: 'no cloud has it' },
  ips: {
    type: 'list',
    doc,
    items: {
      type: 'map',
      doc,
      fields: { subnet: { type: 'string', doc, required: true }, subnet_id: { type: 'string', doc } },
    },
  },
};
const translations: Translation[] = [{ rule: 'replace', path: ['ips', 'subnet'], from: ['ips', 'subnet_id'] }];

function check(text: string): ReturnType<typeof checkProperties> {
  return checkProperties(schemas, parseYaml({ name: 'a.yaml', text }, limits).value, {
    typeName: 'T',
    translations,
    limits,
  });
}

test('values are translated, converted, defaulted and marked', () => {
  const { value, diagnostics } = check(
    '{name: 7, size: ~, shared: "TRUE", gateway: ~, legacy: ~, password: abc, ips: [subnet_id: s]}',
  );
  expect(toPlain(maskSecrets(value))).toEqual({
    name: '7',
    size: 1,
    shared: true,
    gateway: '',
    password: '******',
    ips: [{ subnet: 's' }],
  });
  expect(diagnostics).toMatchObject([{ severity: 'warning', help: 'use "subnet"' }]);
});

test('every fault is reported where it is written', () => {
  const { diagnostics } = check(`size: 0
sharde: true
constructor: 1
password: no way
legacy: x
ips:
  - {}
  - {subnet: a, subnet_id: b}
  - text
`);
  expect(places(diagnostics.filter(isError)).sort()).toEqual([
    '1:1 missing-property',
    '1:7 constraint-violated',
    '2:1 unknown-property',
    '3:1 unknown-property',
    '4:11 constraint-violated',
    '5:1 unsupported-property',
    '7:5 missing-property',
    '8:17 conflicting-properties',
    '9:5 wrong-type',
  ]);
  expect(JSON.stringify(diagnostics)).not.toContain('no way');
});

test('nothing is refused for being unknown', () => {
  const given = map(['name', 'size', 'ips'].map((key) => [key, UNKNOWN]));
  expect(checkProperties(schemas, given, { typeName: 'T', translations, limits })).toEqual({
    value: given,
    diagnostics: [],
  });
  expect(checkProperties(schemas, UNKNOWN, { typeName: 'T', limits }).diagnostics).toEqual([]);
});

test.each([
  ['ip_addr', ['192.0.2.1', '2001:db8::1'], ['192.0.2', '192.0.2.01', '192.0.2.1/24', ' 192.0.2.1', '']],
  ['net_cidr', ['192.0.2.5/24', '::/0'], ['192.0.2.0', '10/8', '192.0.2.0/33', '::/129']],
  ['ip_or_cidr', ['192.0.2.1', '192.0.2.0/24'], ['host', '192.0.2.0/']],
  [
    'mac_addr',
    ['fa:16:3e:0:AA:01', 'fa-16-3e-00-aa-01', 'fa16.3e00.aa01', 'fa163e00aa01'],
    ['fa:16:3e:00:aa', 'xx:16:3e:00:aa:01'],
  ],
  ['dns_name', ['', 'a-1.example.org.'], ['Upper', 'a..b', '-a', 'a.1.', 'a'.repeat(64)]],
  ['rel_dns_name', ['a.b'], ['a.b.']],
  ['dns_domain', ['example.org.'], ['example.org']],
  [
    'iso_8601',
    ['2024-02-29', '2024-02-29T10:00:00.5+01:00', '20240229T1000Z'],
    ['2023-02-29', '2024-01-01T24:00', 'noon'],
  ],
  ['expiration', ['', '2030-01-01T00:00:01Z'], ['2030-01-01T00:30:00+01:00', 'soon']],
  ['cron_expression', ['*/5 0-6,22 * jan mon-fri', '@daily', '0 0 L * * 30'], ['* * * *', '60 * * * *', '*/0 * * * *']],
  ['timezone', ['Asia/Taipei', 'UTC'], ['Mars/Olympus']],
  ['json_string', ['{"a": [1]}'], ["{'a': 1}"]],
  ['nova.flavor', ['left to the cloud'], []],
])('the constraint %s', (name, valid, invalid) => {
  const context = { limits, now: Date.UTC(2030, 0, 1) };
  const accepted = (text: string): boolean =>
    violations(string(text), [{ kind: 'custom', name }], context, new Report()).length === 0;
  expect([...valid, ...invalid].filter(accepted)).toEqual(valid);
});
