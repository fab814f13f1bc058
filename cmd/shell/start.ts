import type { Front, Runtime } from "../../lib/dispatch/context.ts";
import { CadetError } from "../../lib/support/errors.ts";

export interface Launch {
  open(front: Front): Promise<Runtime>;
  home: string;
  firstLine?: string;
  color: boolean;
}

export async function startShell(_launch: Launch): Promise<number> {
  throw new CadetError("This build has no shell. Give the task as an argument.");
}
