import { readFileSync } from 'node:fs';
import { S3Client, type S3ClientConfig } from '@aws-sdk/client-s3';
import { errorText, StoreSettingError } from '../../contracts/errors.ts';
import type { Environment } from '../../contracts/location.ts';

/** A request that makes no progress for this long is sent again. That has to happen well within a lease. */
const IDLE_MILLISECONDS = 5_000;

export const endpointIn = (env: Environment): string | undefined =>
  env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL || undefined;

/** The SDK's default chain is not used: it ends at 169.254.169.254, which on OpenStack is Nova's metadata service. */
function credentialsIn(env: Environment, region: string): S3ClientConfig['credentials'] {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
  if (accessKeyId && secretAccessKey) {
    return { accessKeyId, secretAccessKey, sessionToken: env.AWS_SESSION_TOKEN || undefined };
  }
  if (accessKeyId || secretAccessKey) {
    throw new StoreSettingError('Set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither.');
  }
  const clientConfig = { region };
  if (env.AWS_WEB_IDENTITY_TOKEN_FILE) {
    const role = { webIdentityTokenFile: env.AWS_WEB_IDENTITY_TOKEN_FILE, roleArn: env.AWS_ROLE_ARN, clientConfig };
    return async () => (await import('@aws-sdk/credential-provider-web-identity')).fromTokenFile(role)();
  }
  const profile = {
    profile: env.AWS_PROFILE,
    filepath: env.AWS_SHARED_CREDENTIALS_FILE,
    configFilepath: env.AWS_CONFIG_FILE,
    clientConfig,
  };
  return async () => (await import('@aws-sdk/credential-provider-ini')).fromIni(profile)();
}

function readCaBundle(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new StoreSettingError(`AWS_CA_BUNDLE names ${path}, which cannot be read (${errorText(error)}).`);
  }
}

/** Makes a client from the usual `AWS_*` variables. */
export function createS3Client(env: Environment): S3Client {
  const endpoint = endpointIn(env);
  if (endpoint && !(/^https?:\/\//.test(endpoint) && URL.canParse(endpoint))) {
    throw new StoreSettingError('AWS_ENDPOINT_URL must be an http:// or https:// URL.');
  }
  const region = env.AWS_REGION || env.AWS_DEFAULT_REGION || 'us-east-1';
  // The SDK warns on Node 20 that its later versions will need a newer one, which is not the user's concern.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  return new S3Client({
    endpoint,
    region,
    profile: env.AWS_PROFILE || undefined,
    credentials: credentialsIn(env, region),
    defaultsMode: 'standard',
    followRegionRedirects: true,
    maxAttempts: 1,
    // Stores other than Amazon's often have no host name for each bucket, and reject the newer checksum headers.
    forcePathStyle: endpoint !== undefined,
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    expectContinueHeader: false,
    requestHandler: {
      socketTimeout: IDLE_MILLISECONDS,
      connectionTimeout: IDLE_MILLISECONDS,
      httpsAgent: { ca: env.AWS_CA_BUNDLE ? readCaBundle(env.AWS_CA_BUNDLE) : undefined },
    },
  });
}
