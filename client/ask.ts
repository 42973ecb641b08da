import {
  type Client,
  isGrpcServiceError,
  NamespaceNotFoundError,
  ServiceError,
  WorkflowFailedError,
} from '@temporalio/client';
import { Fault, messageOf } from '../model/fault.js';

const ANSWER_TIMEOUT_MS = 20_000;
const [NOT_FOUND, PERMISSION_DENIED, UNAUTHENTICATED] = [5, 7, 16];

/** A request to Temporal, with a deadline, and with its errors put into words. */
export function ask<T>(temporal: Client, request: () => Promise<T>): Promise<T> {
  return temporal.withDeadline(Date.now() + ANSWER_TIMEOUT_MS, request).catch(engineFault);
}

export function engineFault(error: unknown): never {
  const known = [ServiceError, WorkflowFailedError, NamespaceNotFoundError].some((kind) => error instanceof kind);
  if (!known && !isGrpcServiceError(error)) throw error;
  const cause = (error as Error).cause ?? error;
  if (
    error instanceof NamespaceNotFoundError ||
    (isGrpcServiceError(cause) && [NOT_FOUND, PERMISSION_DENIED, UNAUTHENTICATED].includes(cause.code))
  )
    throw new Fault(
      'engine',
      `Temporal refuses the request: ${messageOf(cause)}`,
      'Check TEMPORAL_NAMESPACE and TEMPORAL_API_KEY.',
    );
  const remedy =
    'A run in flight is not lost. `kubeferry status` shows where it is, and starts the embedded engine again.';
  throw new Fault('engine', `The engine does not answer: ${messageOf(cause)}`, remedy, { passing: true });
}
