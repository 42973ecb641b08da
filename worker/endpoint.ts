import { Client, Connection } from '@temporalio/client';
import { Fault } from '../model/fault.js';
import { dataConverter } from './codec.js';

export const TASK_QUEUE = 'kubeferry';

/** A Temporal service, and the key that its payloads are sealed with. */
export interface Endpoint {
  address: string;
  namespace: string;
  key: Buffer;
}

export async function connectClient({ address, namespace, key }: Endpoint): Promise<Client> {
  try {
    const connection = await Connection.connect({ address, connectTimeout: '5 seconds' });
    return new Client({ connection, namespace, dataConverter: dataConverter(key) });
  } catch {
    throw new Fault(
      'engine',
      `Temporal does not answer at ${address}.`,
      'Check TEMPORAL_ADDRESS, or `kubeferry engine status`.',
    );
  }
}
