import type { Awaitable } from "../support/types.ts";

/**
 * Every service that a runtime can have, in the order in which they close. Each may still use those after it:
 * a commit that is under way runs hooks, a hook starts a process, and a process's changes are recorded for undo.
 */
const closingOrder = [
  "workers",
  "jobs",
  "autoCommit",
  "indexRefresh",
  "syntax",
  "hooks",
  "mcpStartup",
  "mcpConnections",
  "extensions",
  "models",
  "launcher",
  "undo",
  "eventLog",
] as const;

type ServiceName = (typeof closingOrder)[number];

/** The services that have been used so far. */
export type OpenServices = Map<ServiceName, { service: unknown; close(): Awaitable<void> }>;

/** Declares a service, and gives its getter. A service opens on first use, so a run that never needs it pays nothing. */
export function defineService<Owner extends { services: OpenServices }, Service>(
  name: ServiceName,
  open: (runtime: Owner) => Service,
  close?: (service: Service, runtime: Owner) => Awaitable<unknown>,
): (runtime: Owner) => Service {
  function start(runtime: Owner) {
    const service = open(runtime);
    return { service, close: async () => void (await close?.(service, runtime)) };
  }
  return (runtime) => runtime.services.getOrInsertComputed(name, () => start(runtime)).service as Service;
}

/** Those that may be running a program, and so changing files. */
export const workingServices = closingOrder.slice(0, closingOrder.indexOf("extensions"));

/** Closes the open services in order. One that fails does not keep the others from closing. */
export async function closeServices(
  services: OpenServices,
  onError: (error: unknown) => void,
  names: readonly ServiceName[] = closingOrder,
): Promise<void> {
  for (const name of names) {
    try {
      await services.get(name)?.close();
    } catch (error) {
      onError(error);
    }
  }
}
