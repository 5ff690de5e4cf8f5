import { StoreSettingError } from '../contracts/errors.ts';

const SSL_MODE = /(?<=[?&]sslmode=)[^&]*/;
const VERIFIED_MODES = ['allow', 'prefer', 'require', 'verify-ca', 'verify-full'];

export function withoutPassword(url: string): string {
  return url.replace(/^([^/]*\/\/[^:/@]*):.*@/, '$1@').replace(/\?.*/, '');
}

/**
 * Spells out what `sslmode` means here. The driver verifies the certificate in every mode that libpq has, but prints a
 * warning that its next version will stop doing so.
 */
export function withExplicitSslMode(url: string): string {
  if (/[?&]uselibpqcompat=true/.test(url)) return url;
  return url.replace(SSL_MODE, (mode) => {
    if (VERIFIED_MODES.includes(mode)) return 'verify-full';
    if (mode === 'disable' || mode === 'no-verify') return mode;
    throw new StoreSettingError(`There is no sslmode "${mode}". Use verify-full, no-verify or disable.`);
  });
}
