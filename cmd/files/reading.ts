import { existsSync } from "node:fs";
import { markSeen, redactorFor, roomFor } from "../../lib/actions/files.ts";
import type { Context } from "../../lib/runtime/context.ts";
import { readOnlyReason } from "../../lib/runtime/mode.ts";
import type { CommandResult } from "../../lib/runtime/result.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { formatCount, plural } from "../../lib/support/text.ts";
import { isImagePath, loadImage } from "../../lib/workspace/image.ts";
import { maxLineChars, readPage } from "../../lib/workspace/read.ts";
import { regularFileSize } from "../../lib/workspace/text-file.ts";
import { displayPath, resolvePath } from "../../lib/workspace/workspace.ts";

export const defaultLimit = 2000;

export interface ReadRequest {
  path: string;
  offset?: number;
  limit?: number;
  maxChars?: number;
}

export interface ReadResult extends CommandResult {
  data: { path: string; lines?: string[]; [detail: string]: unknown };
}

async function readImage(path: string, { workspace, caller }: Context): Promise<ReadResult> {
  const { image, width, height } = await loadImage(workspace, path);
  const name = displayPath(workspace, path);
  const text = `${name} is an image of ${width}x${height} pixels.`;
  return { text, images: caller === "model" ? [image] : undefined, data: { path: name, width, height } };
}

/** A file named `.pdf` may be a saved error page or a Git LFS pointer, and is then read as the text that it is. */
async function isPdf(path: string, { workspace }: Context): Promise<boolean> {
  if (!/\.pdf$/i.test(path) || !regularFileSize(workspace, path)) return false;
  return (await Bun.file(path).slice(0, 1024).text()).includes("%PDF-");
}

/** One page of a file, as `read` and `multiread` show it. */
export async function readNumbered(request: ReadRequest, context: Context): Promise<ReadResult> {
  const { workspace, caller, signal } = context;
  const path = resolvePath(workspace, request.path);
  if (!existsSync(path)) {
    const { missingFile } = await import("../../lib/workspace/search/partial-path.ts");
    throw await missingFile(context, request.path);
  }
  if (isImagePath(path)) return readImage(path, context);
  if (await isPdf(path, context)) return (await import("./read-pdf.ts")).readPdf(path, context);

  const name = displayPath(workspace, path);
  const offset = request.offset || 1;
  const { limit = defaultLimit, maxChars = roomFor(context) } = request;
  const page = { offset, limit, maxChars, signal, redact: redactorFor(context) };
  const { lines, cut, isLegacy, next, totalLines, bytes } = await readPage(context, path, page);
  if (lines.length === 0 && totalLines) {
    throw new CadetError(`${name} has ${plural(totalLines, "line")}, so there is no line ${offset}.`);
  }
  markSeen(context, path, bytes);
  if (caller === "model" && path.endsWith(".py") && !readOnlyReason(context)) {
    // Where Python cannot be started, the edit goes unchecked.
    import("../../lib/actions/syntax.ts").then(({ expectPythonEdit }) => expectPythonEdit(context)).catch(() => {});
  }

  const range = `Lines ${offset}-${offset + lines.length - 1}${totalLines ? ` of ${formatCount(totalLines)}` : ""}.`;
  const notes = [
    totalLines === 0 && `${name} is empty.`,
    next && `${range} Go on with ${caller === "model" ? "offset" : "-o"} ${next}.`,
    cut > 0 && `${plural(cut, "line")} cut at ${formatCount(maxLineChars)} characters. grep shows any part of a line.`,
    isLegacy &&
      `${name} is not UTF-8, so the characters outside ASCII are shown wrongly, most as \ufffd. ` +
        "Only its ASCII text can be searched and edited. To see the rest, use iconv.",
  ];
  const width = caller === "model" ? 0 : 6;
  return {
    text: lines.map((line, index) => `${String(offset + index).padStart(width)}\t${line}`).join("\n"),
    note: notes.filter(Boolean).join(" ") || undefined,
    data: { path: name, offset, lines, next, totalLines },
  };
}
