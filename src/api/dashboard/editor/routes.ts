import { validate } from '../../../app/validate.ts';
import type { PropertySchemas } from '../../../template/schema/schema.ts';
import { allowsType } from '../../auth/policy.ts';
import { allTypes } from '../../heat/routes/resource-types.ts';
import { mapValues, offeredProperties } from '../../heat/type-format.ts';
import { count, objects, required, text } from '../../http/fields.ts';
import { type Route, route } from '../../http/route.ts';
import type { AddedFiles, CheckedDraft, PropertyHints, StoredDraft, TypeHint } from '../protocol.ts';
import { FileAdder } from './add-files.ts';
import { choicesFor } from './choices.ts';
import { DRAFT, resolveDraft, storedSourceOf } from './draft.ts';
import { formOf } from './form.ts';

const PICKED_FILE = {
  path: required(text("The file's path, as the browser tells it.")),
  size: required(count('Its size in bytes.')),
  base64: text('Its content, once the server has asked for it.'),
};

function hintsFor(properties: PropertySchemas): PropertyHints {
  return mapValues(offeredProperties(properties), ({ type, doc, required, fields, items }) => {
    const inner = fields ?? items?.fields;
    return { type, doc, required, fields: inner && hintsFor(inner) };
  });
}

export const editorRoutes: readonly Route[] = [
  route({
    method: 'GET',
    path: '/stacks/:stack/draft',
    rule: 'stacks:update',
    summary: 'Give the files to begin an update from',
    async handle(call): Promise<StoredDraft> {
      const stack = await call.stacks.get(call.params.stack);
      const { files, version } = await storedSourceOf(call, stack.id);
      return { stack, files, version };
    },
  }),
  route({
    method: 'POST',
    path: '/add-files',
    rule: 'stacks:validate_template',
    summary: 'Merge picked files into a draft',
    body: { ...DRAFT, picked: required(objects('The files that the user picked.', PICKED_FILE)) },
    heavy: true,
    async handle(call): Promise<AddedFiles> {
      const { stack, files = [], picked } = call.body;
      const stored = stack === undefined ? [] : (await storedSourceOf(call, stack)).files;
      return new FileAdder(stored, call.services.limits).add(files, picked);
    },
  }),
  route({
    method: 'POST',
    path: '/check',
    rule: 'stacks:validate_template',
    summary: 'Check a draft without the cloud, and describe its form',
    body: DRAFT,
    heavy: true,
    async handle(call): Promise<CheckedDraft> {
      const { limits, modules, globalEnvironment } = call.services;
      const draft = await resolveDraft(call, call.body);
      const { diagnostics, notes, template } = await validate(globalEnvironment.addTo(draft.shown), {
        limits,
        modules,
      });
      // The loader and validation both report a missing file.
      const reported = new Set(draft.diagnostics.map(({ code, span }) => `${code} ${span?.file} ${span?.line}`));
      const others = diagnostics.filter(({ code, span }) => !reported.has(`${code} ${span?.file} ${span?.line}`));
      return {
        diagnostics: [...draft.diagnostics, ...others, ...notes],
        form: template && formOf({ ...draft, untyped: globalEnvironment.addTo(draft.untyped) }, template, limits),
        unused: draft.unused,
        version: draft.stored?.version,
      };
    },
  }),
  route({
    method: 'GET',
    path: '/choices/:constraint',
    rule: 'stacks:validate_template',
    summary: 'List the objects that meet a named constraint',
    handle: ({ principal, params }) => choicesFor(principal.caller.cloud, params.constraint),
  }),
  route({
    method: 'GET',
    path: '/types',
    rule: 'stacks:list_resource_types',
    summary: 'List resource types, for completion',
    handle: async ({ services, principal }): Promise<TypeHint[]> =>
      allTypes(services)
        .filter(({ type, support }) => support !== 'HIDDEN' && allowsType(principal, type))
        .map(({ type, doc }) => ({ type, doc })),
  }),
  route({
    method: 'GET',
    path: '/types/:type',
    rule: 'stacks:resource_schema',
    summary: "List a type's properties, for completion",
    handle: async ({ services, params }) =>
      hintsFor(allTypes(services).find(({ type }) => type === params.type)?.properties ?? {}),
  }),
];
