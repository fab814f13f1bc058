import { existsSync, readFileSync } from "node:fs";
import { type } from "arktype";
import { reportChanges, writePlanned } from "../../lib/actions/files.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { resolvePath } from "../../lib/workspace/workspace.ts";
import { pipedInput } from "./piped.ts";

const input = type({ "diff?": "string", "dry_run?": "boolean", "file?": "string" });

/** `bytes` is a diff from a file or a pipe, which need not be UTF-8. */
type PatchInput = typeof input.infer & { bytes?: Uint8Array };

const planner = () => import("../../lib/workspace/patch/plan.ts");
const diffOf = ({ bytes, diff }: PatchInput) => bytes ?? diff ?? "";

export default defineCommand({
  input,
  args: {
    diff: { help: "--- a/path, +++ b/path and @@ hunks with context. /dev/null for no file", positional: true },
    dry_run: { help: "Only say what would change", alias: "n", commandLineOnly: true },
    file: { help: "Read the diff from this file", alias: "f", commandLineOnly: true },
  },
  async prepare(given: PatchInput, context): Promise<PatchInput> {
    const { diff, file } = given;
    if (context.caller === "model") {
      if (diff && !file) return given;
      throw new CadetError("Give the text of the diff in diff.");
    }
    if (diff && file) throw new CadetError("Give the diff itself or -f, not both.");
    const named = diff && !diff.includes("\n") && existsSync(resolvePath(context.workspace, diff)) ? diff : file;
    if (named && named !== "-") return { ...given, bytes: readFileSync(resolvePath(context.workspace, named)) };
    if (diff && diff !== "-") return given;
    const bytes = await pipedInput(context, named === "-" || diff === "-");
    if (!bytes) throw new CadetError("There is no diff to apply. Pipe one in, or name its file with -f.");
    return { ...given, bytes };
  },
  async access(given: PatchInput, { workspace }) {
    const paths = (await planner()).patchedPaths(workspace, diffOf(given));
    return paths.map((path) => ({ kind: given.dry_run ? "read" : "write", path }));
  },
  plan: async (given: PatchInput, context) =>
    given.dry_run ? [] : (await planner()).planPatch(context, diffOf(given)),
  async run(given: PatchInput, context) {
    if (!given.dry_run) return writePlanned(given, context);
    const { text, data } = await reportChanges(context, (await planner()).planPatch(context, diffOf(given)));
    return { text, data, note: "The diff applies. This was a dry run, so nothing was changed." };
  },
});
