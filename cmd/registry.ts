import type { CommandGroup } from "../lib/runtime/context.ts";
import { ai } from "./ai/group.ts";
import { configuration } from "./configuration/group.ts";
import { extensions } from "./extensions/group.ts";
import { files } from "./files/group.ts";
import { git } from "./git/group.ts";
import { harness } from "./harness/group.ts";
import { providers } from "./providers/group.ts";
import { search } from "./search/group.ts";
import { sessions } from "./sessions/group.ts";
import { shell } from "./shell/group.ts";
import { undo } from "./undo/group.ts";
import { web } from "./web/group.ts";
import { work } from "./work/group.ts";

/** Every command, in the order of `help`. A command's module loads only when it runs. */
export const groups: CommandGroup[] = [
  files,
  search,
  ai,
  harness,
  git,
  undo,
  work,
  web,
  sessions,
  providers,
  configuration,
  extensions,
  shell,
];
