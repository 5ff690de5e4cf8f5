import type { ErrorFormat } from './http-error.ts';

const TITLES: Readonly<Record<number, string>> = {
  400: 'Bad Request',
  401: 'Unauthorized',
  403: 'Forbidden',
  404: 'Not Found',
  405: 'Method Not Allowed',
  406: 'Not Acceptable',
  409: 'Conflict',
  412: 'Precondition Failed',
  413: 'Request Entity Too Large',
  415: 'Unsupported Media Type',
  429: 'Too Many Requests',
  501: 'Not Implemented',
  502: 'Bad Gateway',
  503: 'Service Unavailable',
  504: 'Gateway Timeout',
};

const FAULT_NAMES: Readonly<Record<number, string>> = {
  400: 'badRequest',
  403: 'forbidden',
  404: 'itemNotFound',
  405: 'badMethod',
  409: 'conflictingRequest',
  413: 'overLimit',
  429: 'overLimit',
  501: 'notImplemented',
  503: 'serviceUnavailable',
};

const titleOf = (status: number): string => TITLES[status] ?? 'Internal Server Error';

/** Nova and Cinder. */
export const faultErrors: ErrorFormat = ({ status, message, headers }) => ({
  [FAULT_NAMES[status] ?? 'computeFault']: { code: status, message, retryAfter: headers['retry-after'] },
});

export const neutronErrors: ErrorFormat = ({ status, message, type }) => ({
  NeutronError: { type: type ?? `HTTP${titleOf(status).replaceAll(' ', '')}`, message, detail: '' },
});

/** Keystone's format, which every service also uses for a 401. */
export const keystoneErrors: ErrorFormat = ({ status, message }) => ({
  error: { code: status, title: titleOf(status), message },
});

export const glanceErrors: ErrorFormat = ({ status, message }) => ({
  message: `${message}<br /><br />\n\n\n`,
  code: `${status} ${titleOf(status)}`,
  title: titleOf(status),
});

export const octaviaErrors: ErrorFormat = ({ status, message }) => ({
  faultcode: status < 500 ? 'Client' : 'Server',
  faultstring: message,
  debuginfo: null,
});

export const aodhErrors: ErrorFormat = (error) => ({ error_message: octaviaErrors(error) });

export const designateErrors: ErrorFormat = ({ status, message, type }) => ({
  code: status,
  type: type ?? titleOf(status).toLowerCase().replaceAll(' ', '_'),
  message,
});

export const barbicanErrors: ErrorFormat = ({ status, message }) => ({
  code: status,
  title: titleOf(status),
  description: message,
});

export const swiftErrors: ErrorFormat = ({ status, message }) =>
  `<html><h1>${titleOf(status)}</h1><p>${message}</p></html>`;

/** Magnum and Zun. */
export const errorList: ErrorFormat = ({ status, message }) => ({
  errors: [{ status, code: 'client', title: titleOf(status), detail: message, links: [] }],
});
