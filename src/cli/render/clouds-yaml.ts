import { dump } from 'js-yaml';

export function cloudsYaml(clouds: Readonly<Record<string, object>>): string {
  return dump({ clouds }, { lineWidth: -1, noRefs: true }).trimEnd();
}
