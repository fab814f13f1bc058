import { type Confinement, openConfinement } from "../process/confinement.ts";
import { type Context, notify, type Runtime } from "../runtime/context.ts";
import { defineService } from "../runtime/services.ts";
import { makeMissingCaches, writablePaths } from "../security/writable.ts";

const stateOf = defineService(
  "launcher",
  (_runtime: Runtime) => ({
    warned: false,
    cachesMade: false,
    open: new Map<string, Promise<Confinement | undefined>>(),
    all: [] as Promise<Confinement | undefined>[],
  }),
  ({ all }) => Promise.allSettled(all.map(async (opening) => (await opening)?.close())),
);

/** The confinement of confined commands. `undefined` when it is turned off, or the kernel has none. */
export async function confinementOf(context: Context, frozen: boolean): Promise<Confinement | undefined> {
  const { runtime, settings } = context;
  if (!settings["security.isolation"]) return undefined;
  return stateOf(runtime).open.getOrInsertComputed(
    `${frozen} ${context.workspace.root} ${settings["security.addDirs"]}`,
    () => {
      const opening = openConfinement(writablePaths(context, frozen));
      stateOf(runtime).all.push(opening);
      return opening;
    },
  );
}

/** Called before a confined command that may build or install, so that a run which only reads makes no folders. */
export function prepareForBuilds({ runtime, settings }: Context): void {
  const state = stateOf(runtime);
  if (state.cachesMade || !settings["security.isolation"]) return;
  state.cachesMade = true;
  // The kernel's rules cannot be widened, so later commands get new ones.
  if (makeMissingCaches()) state.open.clear();
}

export function warnUnconfined(context: Context): void {
  const state = stateOf(context.runtime);
  if (state.warned || !context.settings["security.isolation"]) return;
  state.warned = true;
  notify(context, "warning", "This system cannot confine commands, so they can write wherever you can.");
}
