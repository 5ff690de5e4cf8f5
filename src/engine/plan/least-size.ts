import { bodyOf } from '../../template/model/body.ts';
import { isTemplateName, resolveLink } from '../../template/model/file-references.ts';
import type { Template } from '../../template/model/model.ts';
import { versionOf } from '../../template/versions.ts';
import type { ParsedSource } from '../source/parsed-source.ts';

/**
 * A lower bound on the resources that a template makes through the files that it uses as types. Each file is counted
 * once, so files that multiply each other can be refused without being expanded.
 */
export function leastSize(parsedSource: ParsedSource, root: Template, levels: number): number {
  const sizes = new Map<Template, number>();
  const sizeOf = (template: Template | undefined, depth: number): number => {
    if (!template || depth > levels) return 0;
    const known = sizes.get(template);
    if (known !== undefined) return known;
    // This ends the recursion for a template that includes itself, which the limit on nesting depth then refuses.
    sizes.set(template, 0);
    let size = 0;
    for (const { type, condition, externalId } of bodyOf(
      template.document,
      versionOf(template),
    ).value.resources.values()) {
      if (!type || condition || externalId) continue;
      const file = isTemplateName(type.value) && resolveLink(parsedSource.source, type.value, template.file);
      size += 1 + (file ? sizeOf(parsedSource.childTemplate({ file }, template).value, depth + 1) : 0);
    }
    sizes.set(template, size);
    return size;
  };
  return sizeOf(root, 0);
}
