import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { pdfTokens } from "../../lib/agent/compaction/measure.ts";
import type { Context } from "../../lib/runtime/context.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { charsPerToken, formatBytes, plural } from "../../lib/support/text.ts";
import { inspectPdf, maxPdfBytes, maxPdfPages } from "../../lib/workspace/pdf.ts";
import { regularFileSize } from "../../lib/workspace/text-file.ts";
import { displayPath } from "../../lib/workspace/workspace.ts";

const wayToText = "Get its text with a command such as `pdftotext -layout -f FIRST -l LAST FILE -`.";

/** A PDF as a document for the model. One that a provider would refuse is never sent, since it would stay in the history. */
export function readPdf(path: string, { workspace, caller, actor }: Context) {
  const name = displayPath(workspace, path);
  const size = regularFileSize(workspace, path) ?? 0;
  const refusal = (reason: string) => new CadetError(`${name} ${reason}. ${wayToText}`);
  if (size > maxPdfBytes) throw refusal(`is a PDF of ${formatBytes(size)}, too large to send`);
  const bytes = readFileSync(path);
  const { pages, problem } = inspectPdf(bytes);
  if (problem) throw refusal(problem);

  const described = `is a PDF of ${pages ? plural(pages, "page") : formatBytes(size)}`;
  const result = { text: `${name} ${described}.`, data: { path: name, pages } };
  if (caller === "person") return { ...result, note: wayToText };
  const pdf = { name: basename(path), data: bytes.toString("base64"), pages };
  // A document cannot be cut, so it may take the room of two results.
  const fits = pdfTokens(pdf) * charsPerToken <= 2 * (actor.resultChars ?? Number.POSITIVE_INFINITY);
  if (!fits || (pages ?? 0) > maxPdfPages) throw refusal(`${described}, too long to send whole`);
  return { ...result, pdfs: [pdf] };
}
