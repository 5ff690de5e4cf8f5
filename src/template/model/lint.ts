import { noteChangedLiterals } from '../diagnostics/changed-literal.ts';
import { keySpan, type Report } from '../diagnostics/report.ts';
import { closestMatch } from '../diagnostics/suggest.ts';
import type { MapValue, Value } from '../value/value.ts';
import { needsVersion, spell, type TemplateVersion, versionOf } from '../versions.ts';
import type { Template } from './model.ts';

const MAX_TYPOS = 20;

function warnIfMistakenCall(name: string, call: MapValue, version: TemplateVersion, report: Report): void {
  const help = needsVersion(version, 'functions', name);
  if (help) {
    const message = `"${name}" is not a function in version ${version.version}, so this is plain data`;
    report.warn('function-too-new', message, keySpan(call, name), help);
    return;
  }
  const meant = /^(?:get|str|list|map)_|^Fn::/.test(name) ? closestMatch(name, version.functions) : undefined;
  if (meant) {
    const message = `"${name}" is not a function, so this is plain data`;
    report.warn('not-a-function', message, keySpan(call, name), `did you mean "${meant}"?`);
  }
}

/** `str_replace` writes `yes` as "True". */
function noteBooleanParams(args: Value, report: Report): void {
  const params = args.kind === 'map' ? args.entries.get('params') : undefined;
  for (const value of params?.kind === 'map' ? params.entries.values() : [])
    if (value.kind === 'boolean') noteChangedLiterals(value, 'text', report);
}

/** Warns of what is valid but probably not meant. */
export function lintTemplate(template: Template, report: Report): void {
  const version = versionOf(template);
  const functions = [...version.functions, ...version.conditionFunctions, ...version.removedFunctions];
  const used = new Set<string>();
  let computedName = false;

  const visit = (value: Value | undefined, mayBeCall: boolean): void => {
    if (value?.kind === 'list') for (const item of value.items) visit(item, true);
    if (value?.kind === 'integer' || value?.kind === 'float') noteChangedLiterals(value, 'data', report);
    if (value?.kind !== 'map') return;
    for (const [key, item] of value.entries) {
      if (key === 'get_param' || key === 'Ref') {
        const name = item.kind === 'list' ? item.items[0] : item;
        if (name?.kind === 'string') used.add(name.value);
        else computedName = true;
      }
      if (key.startsWith('str_replace')) noteBooleanParams(item, report);
      if (mayBeCall && value.entries.size === 1 && !functions.includes(key))
        warnIfMistakenCall(key, value, version, report);
      // A resource's only property may be named like a function, so `properties` is not taken for a call.
      visit(item, key !== 'properties');
    }
  };
  for (const section of ['conditions', 'resources', 'outputs'])
    visit(template.document.entries.get(spell(version, section)), false);

  if (computedName) return;
  // A misspelled use is an error elsewhere, so the parameter that it meant is not also reported as unused.
  const typos = [...used].filter((name) => !template.parameters.has(name)).slice(0, MAX_TYPOS);
  for (const name of typos) used.add(closestMatch(name, template.parameters.keys()) ?? name);
  for (const { name, span, hidden, default: value } of template.parameters.values()) {
    if (used.has(name)) continue;
    const message = `parameter "${name}" is never used`;
    report.add({
      severity: 'warning',
      code: 'unused-parameter',
      message,
      span,
      ...(hidden && value && { hideSource: true }),
    });
  }
}
