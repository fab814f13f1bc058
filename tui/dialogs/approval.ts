// The questions that are put in a panel: an approval, a confirmation, and the model's own.

import type { Approval, ApprovalRequest } from "../../lib/events.ts";
import type { Shell } from "../state.ts";
import { askInPanel, type Option } from "./panel.ts";

export async function askApproval(shell: Shell, request: ApprovalRequest, signal: AbortSignal): Promise<Approval> {
  const { title, detail, format, reason, scope } = request;
  const lasting: Option[] = [
    { value: "session", label: `Yes, and don't ask again this session for ${scope}`, letter: "a", needsEnter: true },
    { value: "project", label: `Yes, and don't ask again in this project for ${scope}` },
  ];
  const options: Option[] = [
    { value: "once", label: "Yes, once", letter: "y" },
    ...(scope ? lasting.slice(0, 1) : []),
    { value: "no", label: "No, and tell cadet what to do instead", letter: "n", asks: "What should cadet do instead?" },
    ...(scope ? lasting.slice(1) : []),
  ];
  const language = /command/.test(title) ? "bash" : "";
  const { value, words } =
    (await askInPanel(
      shell,
      {
        question: title,
        heading: "Approve this?",
        tone: "warning",
        detail,
        format: format === "diff" ? "diff" : language,
        remark: reason,
        options,
        escape: "refuse",
      },
      signal,
    )) ?? {};
  if (value === "once" || value === "session" || value === "project") return { choice: value };
  return { choice: "no", instruction: words };
}

export async function askConfirmation(
  shell: Shell,
  question: string,
  { detail = "", byDefault = false, ownsKeys = false },
  signal?: AbortSignal,
): Promise<boolean> {
  const options = [
    { value: "yes", label: "Yes", letter: "y" },
    { value: "no", label: "No", letter: "n" },
  ];
  const format = /^@@ -\d/m.test(detail) ? "diff" : "";
  const panel = {
    question,
    heading: "Confirm",
    detail,
    format,
    options,
    initial: byDefault ? 0 : 1,
    hasSafeDefault: true,
    escape: "no",
    ownsKeys,
  };
  return (await askInPanel(shell, panel, signal))?.value === "yes";
}

export async function askQuestion(
  shell: Shell,
  question: string,
  choices: string[],
  signal: AbortSignal,
): Promise<string | undefined> {
  const options: Option[] = choices.map((label, index) => ({ value: String(index), label }));
  if (options.length > 0) options.push({ value: "other", label: "Something else", asks: "Your answer" });
  const answer = await askInPanel(
    shell,
    { question, heading: "A question", tone: "accent", options, wordsAnswer: "other", escape: "skip" },
    signal,
  );
  return answer?.words ?? choices[Number(answer?.value)];
}
