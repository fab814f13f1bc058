import { statSync } from "node:fs";
import { resolvePath, type Workspace } from "../workspace/workspace.ts";

/** A check may be written as cadet's own `bash` command is. `bash test.sh` and `bash -c …` keep their meaning. */
export function shellCommandOf(check: string, workspace: Workspace): string {
  const rest = /^\/?bash\s+([^-\s][\s\S]*)/.exec(check.trim())?.[1];
  if (!rest) return check.trim();
  const quoted = /^(["'])((?:(?!\1)[\s\S])*)\1$/.exec(rest)?.[2];
  const word = quoted ?? rest.split(/[\s;&|]/, 1)[0] ?? "";
  const stats = word.length < 256 ? statSync(resolvePath(workspace, word), { throwIfNoEntry: false }) : undefined;
  const runsByItself = word.includes("/") && Boolean((stats?.mode ?? 0) & 0o100);
  return stats?.isFile() && !runsByItself ? `bash ${rest}` : (quoted ?? rest);
}
