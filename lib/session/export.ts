// A session's whole conversation, for people to read and for programs to take apart.

import { addUsage, noUsage, type Usage } from "../events.ts";
import { describeUsage } from "../metrics.ts";
import type { Message } from "../providers/model.ts";
import type { Status } from "../support/errors.ts";
import { fenced } from "../support/markdown.ts";
import { plural } from "../support/text.ts";
import { readWholeSession } from "./log.ts";

interface ExportedTask {
  /** Absent for the messages that a fork began with. */
  id?: string;
  title: string;
  time: string;
  /** `unfinished` while it runs, and after a kill. */
  status?: Status | "unfinished";
  usage?: Usage;
  changedFiles?: string[];
  messages: Message[];
}

export interface ExportedSession {
  version: 1;
  id: string;
  project: string;
  time: string;
  forkedFrom?: string;
  usage: Usage;
  tasks: ExportedTask[];
}

const isoTime = (time: number): string => new Date(time).toISOString();

/** A model's reasoning is kept only to be sent back to it. */
const withoutReasoning = (message: Message): Message =>
  message.role === "assistant" ? { ...message, echo: undefined } : message;

/** What compaction took out of the conversation is all here, in place of its summaries. */
export function exportSession(file: string): ExportedSession {
  const { header, records } = readWholeSession(file);
  const { id, project, forkedFrom } = header;
  const time = isoTime(header.time);
  const opening: ExportedTask = { title: forkedFrom ? `Copied from ${forkedFrom}` : "Start", time, messages: [] };
  const tasks: ExportedTask[] = [];
  let usage = noUsage();
  for (const record of records) {
    const current = tasks.at(-1) ?? opening;
    if (record.type === "task")
      tasks.push({
        id: record.id,
        title: record.title,
        time: isoTime(record.time),
        status: "unfinished",
        messages: [],
      });
    else if (record.type === "message") current.messages.push(withoutReasoning(record.message));
    else if (record.type === "context" && record.reason === "fork")
      current.messages = record.messages.map(withoutReasoning);
    else if (record.type === "task_end") {
      Object.assign(current, { status: record.status, usage: record.usage, changedFiles: record.changedFiles });
      usage = addUsage(usage, record.usage);
    }
  }
  return { version: 1, id, project, time, forkedFrom, usage, tasks: opening.messages[0] ? [opening, ...tasks] : tasks };
}

const speakers = {
  task: "User",
  steering: "User",
  command: "User",
  summary: "Summary of earlier turns",
};

function messageBlocks(message: Message): string[] {
  if (message.role === "assistant") {
    const calls = message.calls.flatMap((call) => [`Calls \`${call.name}\`:`, fenced(call.arguments, "json")]);
    return ["### Model", message.text, ...calls];
  }
  const attached = (message.images?.length ?? 0) + (message.pdfs?.length ?? 0);
  const attachments = attached > 0 ? `(${plural(attached, "attachment")}, in the JSON export)` : "";
  if (message.role === "user")
    return [`### ${message.kind ? speakers[message.kind] : "cadet"}`, message.text, attachments];
  return [
    `${message.isError ? "Error" : "Result"} of \`${message.name}\`:`,
    fenced(message.text.replace(/\n$/, "")),
    attachments,
  ];
}

function taskBlocks({ id, title, time, status, usage, changedFiles = [], messages }: ExportedTask): string[] {
  const facts = [id && `Task ${id}`, time, status, usage && describeUsage(usage)].filter(Boolean).join(" · ");
  const changed = changedFiles.length > 0 ? `Changed: ${changedFiles.map((path) => `\`${path}\``).join(", ")}` : "";
  return [`## ${title}`, facts, ...messages.flatMap(messageBlocks), changed];
}

export function asMarkdown({ id, project, time, usage, tasks }: ExportedSession): string {
  const blocks = [
    `# Session ${id}`,
    `\`${project}\` · ${time} · ${describeUsage(usage)}`,
    ...tasks.flatMap(taskBlocks),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}
