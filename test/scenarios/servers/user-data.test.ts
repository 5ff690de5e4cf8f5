import { readFileSync } from 'node:fs';
import PostalMime from 'postal-mime';
import { expect } from 'vitest';
import { servers } from '../../../src/sandbox/nova/tables.ts';
import { sandboxScenario } from '../kit.ts';

interface Part {
  type: string;
  filename: string;
  content?: string;
}

const read = (name: string) => readFileSync(new URL(`../templates/${name}`, import.meta.url), 'utf8');

/**
 * What Heat 19 gave Nova for the same template, as Python's `email` package reads it. Heat's own scripts and the
 * agent's credentials have no content here.
 */
const HEATS: Record<string, Part[]> = JSON.parse(read('user-data.heat-parts.json'));

/** Under SOFTWARE_CONFIG, Heat encodes a part that is not ASCII twice, and the guest gets base64 for a script. */
const GARBLED = 'IyEvYmluL3NoCmVjaG8gdHfDuAo=\n';

async function partsOf(encoded: string): Promise<Part[]> {
  // The parser folds inline text into one body, so each part is declared an attachment; no other header is touched.
  const text = Buffer.from(encoded, 'base64')
    .toString()
    .replace(/^(Content-Transfer-Encoding: .*\n)\n/gm, '$1Content-Disposition: attachment\n\n');
  const { attachments } = await PostalMime.parse(text, { attachmentEncoding: 'utf8' });
  return attachments.map(({ mimeType, filename, content }) => ({
    type: mimeType,
    filename: filename ?? '',
    content: String(content).trimEnd(),
  }));
}

const expected = ({ content, ...part }: Part) => ({
  ...part,
  content: (content === GARBLED ? Buffer.from(content, 'base64').toString() : content)?.trimEnd() ?? expect.any(String),
});

sandboxScenario("user data has the parts, types and contents that Heat's has", async (world) => {
  await world.up('s', read('user-data.yaml'));
  const ids = await world.ids('s');

  for (const [name, parts] of Object.entries(HEATS)) {
    const { user_data } = world.sandbox.withState((cloud) => servers(cloud).require(ids[name] ?? ''));
    expect.soft(await partsOf(user_data ?? ''), name).toEqual(parts.map(expected));
  }
});
