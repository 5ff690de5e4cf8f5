import type { Mismatch } from '../../app/template-tests/expectations.ts';
import type { StepResult } from '../../app/template-tests/run-test.ts';
import { renderPlace } from './diagnostics.ts';
import { bad, faint, good, indent, oneLine, strong } from './text.ts';

export interface TestResult {
  readonly file: string;
  readonly passed: boolean;
  readonly seconds: number;
  readonly steps: readonly StepResult[];
}

function describe({ subject, expected, actual, span }: Mismatch): string {
  const line = (label: string, text: string): string => `  ${label} ${indent(text, label.length + 3).trimStart()}`;
  return [
    subject + (span ? ` (${renderPlace(span)})` : ''),
    line('expected:', expected),
    line('actual:  ', actual),
  ].join('\n');
}

const MARKS = { passed: good('✓'), failed: bad('✗'), skipped: faint('-') };

/** One line for a test that passed; otherwise each step, with what differed. */
export function renderTestResult({ file, passed, steps }: TestResult): string {
  const heading = `${passed ? MARKS.passed : MARKS.failed} ${strong(oneLine(file))}`;
  const details = steps.flatMap(({ name, status, mismatches }) => [
    `  ${MARKS[status]} ${oneLine(name)}${status === 'skipped' ? faint(' (skipped)') : ''}`,
    ...mismatches.map((mismatch) => indent(describe(mismatch), 6)),
  ]);
  return [heading, ...(passed ? [] : details)].join('\n');
}

/** XML 1.0 has no way to write most control characters, so they are replaced. */
const xml = (text: string): string =>
  text
    .replace(/[^\P{Cc}\t\n]|[\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);

function testCase(file: string, { name, status, mismatches }: StepResult): string {
  const message = xml(mismatches.map(({ subject }) => subject).join(', '));
  const inside = {
    passed: '',
    skipped: '<skipped/>',
    failed: `<failure message="Not as expected: ${message}">${xml(mismatches.map(describe).join('\n'))}</failure>`,
  };
  return `    <testcase classname="${xml(file)}" file="${xml(file)}" name="${xml(name)}">${inside[status]}</testcase>`;
}

/** A suite for each file, and a case for each step. */
export function junitXml(results: readonly TestResult[]): string {
  const counts = (steps: readonly StepResult[]): string => {
    const having = (status: StepResult['status']): number => steps.filter((step) => step.status === status).length;
    return `tests="${steps.length}" failures="${having('failed')}" errors="0" skipped="${having('skipped')}"`;
  };
  const suites = results.flatMap(({ file, seconds, steps }) => [
    `  <testsuite name="${xml(file)}" ${counts(steps)} time="${seconds}">`,
    ...steps.map((step) => testCase(file, step)),
    '  </testsuite>',
  ]);
  const all = counts(results.flatMap(({ steps }) => steps));
  return ['<?xml version="1.0" encoding="UTF-8"?>', `<testsuites ${all}>`, ...suites, '</testsuites>', ''].join('\n');
}
