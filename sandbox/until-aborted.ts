import { addAbortListener } from "node:events";

/**
 * Stops waiting for something that cannot itself be cancelled. It leaves no listener, for which Node would keep a
 * signal from `AbortSignal.any`, and all that it refers to, for ever.
 */
export function untilAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const listener = addAbortListener(signal, () => reject(signal.reason));
    promise.then(resolve, reject).finally(() => listener[Symbol.dispose]());
  });
}
