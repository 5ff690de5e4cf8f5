import { generateKeyPairSync } from 'node:crypto';
import { isJsonObject, type JsonObject } from '../../runtime/json.ts';
import { type CloudState, defineTransition } from '../kit/index.ts';
import { checkExpiration, invalid, storeSecret } from './secrets.ts';
import { type Owner, type Stored, store, TABLES } from './tables.ts';

const GENERATION_TIME = 300;
const KEY_LENGTHS: Readonly<Record<string, readonly number[]>> = {
  'key aes': [128, 192, 256],
  'key 3des': [64, 128, 192],
  'key hmacsha256': [128, 192, 256],
  'asymmetric rsa': [1024, 2048, 4096],
};

function generateKeyPair(cloud: CloudState, order: Stored, meta: JsonObject): Stored {
  const passphrase = meta.passphrase ? String(meta.passphrase) : undefined;
  const { publicKey, privateKey } = generateKeyPairSync('rsa', {
    modulusLength: Number(meta.bit_length),
    publicKeyEncoding: { type: 'spki', format: 'pem' },
    privateKeyEncoding: { type: 'pkcs8', format: 'pem', cipher: passphrase && 'aes-256-cbc', passphrase },
  });
  const slots = [
    ['public_key', 'public', publicKey],
    ['private_key', 'private', privateKey],
    ['private_key_passphrase', 'passphrase', passphrase],
  ] as const;
  const holds = slots.flatMap(([name, secret_type, payload]) =>
    payload ? [{ name, id: storeSecret(cloud, order, { ...meta, secret_type }, payload).id }] : [],
  );
  const name = meta.name ? String(meta.name) : null;
  return store(cloud, 'container', order, { name, shown: { type: 'rsa', consumers: [] }, holds });
}

const fulfil = defineTransition<string>('barbican.fulfilOrder', (cloud, id) => {
  const order = TABLES.order(cloud).require(id);
  const { type, meta } = order.shown as { type: string; meta: JsonObject };
  const finish = (shown: JsonObject, made?: Stored['made']): void => {
    TABLES.order(cloud).update(id, { made, shown: { ...order.shown, ...shown } });
  };
  const bits = Number(meta.bit_length);
  if (!KEY_LENGTHS[`${type} ${String(meta.algorithm).toLowerCase()}`]?.includes(bits)) {
    const error_reason = 'No plug-in can generate what was ordered.';
    finish({ status: 'ERROR', error_status_code: '400', error_reason });
  } else if (type === 'key') {
    const key = storeSecret(cloud, order, { ...meta, secret_type: 'symmetric' }, cloud.random.hex(bits / 8));
    finish({ status: 'ACTIVE' }, { noun: 'secret', id: key.id });
  } else finish({ status: 'ACTIVE' }, { noun: 'container', id: generateKeyPair(cloud, order, meta).id });
});

export function createOrder(cloud: CloudState, owner: Owner, { type, meta }: JsonObject): Stored {
  if (!isJsonObject(meta)) throw invalid('Order', "'meta' attributes is required");
  if (!['key', 'asymmetric', 'certificate'].includes(String(type))) throw invalid('Order', `'${type}' is not a type`);
  const lacking = ['algorithm', 'bit_length'].find((field) => type !== 'certificate' && !meta[field]);
  if (lacking) throw invalid('Order', `'${lacking}' is required field for ${type} type order`);
  checkExpiration(cloud, meta);
  const order = store(cloud, 'order', owner, { name: null, shown: { type, meta, status: 'PENDING' } });
  fulfil(cloud, GENERATION_TIME, order.id);
  return order;
}
