import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CadetError } from "../../lib/support/errors.ts";
import { decodeText, makePrivateDir, uniqueId } from "../../lib/support/files.ts";
import type { Shell } from "../state.ts";
import { redraft, withoutEscape } from "./draft.ts";

/** The variable may hold arguments, as in `code --wait`, so a shell reads it. */
function editorArgv(editor: string, file: string): string[] {
  return process.platform === "win32" ? ["cmd", "/c", editor, file] : ["sh", "-c", `${editor} "$1"`, "sh", file];
}

/** Opens the draft in the user's editor, with its pastes written out, and takes back what is saved. */
export async function editDraft({ composer, screen, home }: Shell): Promise<void> {
  const editor = process.env.VISUAL || process.env.EDITOR || (process.platform === "win32" ? "notepad" : "vi");
  const file = join(makePrivateDir(home), `draft-${uniqueId()}.md`);
  const before = composer.pastes.writtenOut(withoutEscape(composer.text));
  writeFileSync(file, before, { mode: 0o600 });
  try {
    const exitCode = await screen.lendTerminal(
      () => Bun.spawn(editorArgv(editor, file), { stdio: ["inherit", "inherit", "inherit"] }).exited,
    );
    if (exitCode !== 0)
      throw new CadetError(
        `${editor} ended with code ${exitCode}, so the draft is unchanged. $EDITOR names the editor.`,
      );
    const after = decodeText(readFileSync(file)).trimEnd();
    if (after !== before.trimEnd()) composer.load(redraft(composer.text, after));
  } finally {
    rmSync(file, { force: true });
  }
}
