import { indent } from './text.ts';

/** Quoted unless YAML is sure to read it as the same string. */
const scalar = (value: unknown): string =>
  typeof value === 'string' && !/^[a-z][\w./:-]*[\w/]$/i.test(value) ? JSON.stringify(value) : String(value);

function yaml(data: object): string {
  const line = ([key, value]: [string, unknown]): string =>
    typeof value === 'object' && value !== null ? `${key}:\n${indent(yaml(value), 2)}` : `${key}: ${scalar(value)}`;
  return Object.entries(data).map(line).join('\n');
}

export const cloudsYaml = (clouds: Readonly<Record<string, object>>): string => yaml({ clouds });
