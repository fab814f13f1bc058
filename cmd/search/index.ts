import { statSync } from "node:fs";
import { dirname } from "node:path";
import { type } from "arktype";
import { respellPath } from "../../lib/actions/files.ts";
import { indexingOptions } from "../../lib/actions/indexing.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { formatCount, plural } from "../../lib/support/text.ts";
import { refreshIndex } from "../../lib/workspace/index/refresh.ts";
import { resolvePath } from "../../lib/workspace/workspace.ts";

export default defineCommand({
  input: type({ "path?": "string" }),
  args: { path: { help: "Folder to index, by default the current one", positional: true } },
  about: "Reads only the files that changed. search does this by itself, so index is for doing the work in advance.",
  prepare: respellPath,
  access: ({ path = "." }, { workspace }) => [{ kind: "read", path: resolvePath(workspace, path) }],
  async run({ path = "." }, context) {
    if (!context.settings["indexing.enabled"]) {
      throw new CadetError("Indexing is off. Turn it on with: cadet config indexing.enabled true");
    }
    const target = resolvePath(context.workspace, path);
    const folder = statSync(target).isDirectory() ? target : dirname(target);
    const counts = await refreshIndex(context, { ...indexingOptions(context), folder });
    const changes = `${formatCount(counts.updated)} read, ${formatCount(counts.removed)} removed`;
    return { text: `The index holds ${plural(counts.files, "file")}: ${changes}.`, data: counts };
  },
});
