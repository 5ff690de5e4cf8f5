import { generateKeyPairSync, sign, X509Certificate } from 'node:crypto';

function der(tag: number, ...parts: (Buffer | string)[]): Buffer {
  const body = Buffer.concat(parts.map((part) => (typeof part === 'string' ? Buffer.from(part, 'hex') : part)));
  const { length } = body;
  const size = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255];
  return Buffer.concat([Buffer.from([tag, ...size]), body]);
}

const sequence = (...parts: (Buffer | string)[]) => der(0x30, ...parts);

/** A new self-signed certificate for 127.0.0.1, since Node cannot make one and no key belongs in a repository. */
export function selfSigned(): { cert: string; key: string } {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const ecdsaSha256 = sequence(der(0x06, '2a8648ce3d040302'));
  const name = sequence(der(0x31, sequence(der(0x06, '550403'), der(0x0c, Buffer.from('test')))));
  const validity = sequence(der(0x17, Buffer.from('200101000000Z')), der(0x18, Buffer.from('99991231235959Z')));
  const loopback = sequence(der(0x06, '551d11'), der(0x04, sequence(der(0x87, '7f000001'))));
  const spki = publicKey.export({ type: 'spki', format: 'der' });
  const version3 = der(0xa0, der(0x02, '02'));
  const body = sequence(
    version3,
    der(0x02, '01'),
    ecdsaSha256,
    name,
    validity,
    name,
    spki,
    der(0xa3, sequence(loopback)),
  );
  const signed = sequence(body, ecdsaSha256, der(0x03, '00', sign('sha256', body, privateKey)));
  const key = String(privateKey.export({ type: 'pkcs8', format: 'pem' }));
  return { cert: new X509Certificate(signed).toString(), key };
}
