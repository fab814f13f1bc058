import { startingInstructions } from "../prompts/instructions.ts";
import { readMemory } from "../prompts/memory.ts";
import { type InstructionRule, loadRules } from "../prompts/rules.ts";
import type { Document } from "../prompts/source.ts";
import type { Runtime } from "../runtime/context.ts";
import { formatCount, headline } from "../support/text.ts";
import { displayPath } from "../workspace/workspace.ts";
import { promptLists } from "./prompt-lists.ts";
import { sourcesOf, warnOnce } from "./sources.ts";

/** About 25,000 tokens of every request. */
const maxInstructionLength = 100_000;

export interface Guidance {
  /** The system prompt's part. */
  text: string;
  /** The list of sub-agents, for an agent that may start them. */
  agents: string;
  /** The instruction files and rules that are in it. */
  documents: Document[];
  /** The rules that wait for their files. */
  waiting: InstructionRule[];
}

/** Instruction files as a model is given them. A file that does not fit is named, so that the model can read it. */
export function renderDocuments(runtime: Runtime, documents: Document[]): string {
  let room = maxInstructionLength;
  return documents
    .map(({ path, text }) => {
      const name = displayPath(runtime.workspace, path);
      if (text.length > room) {
        warnOnce(
          runtime,
          `${name} is left out: instructions may total ${formatCount(maxInstructionLength)} characters.`,
        );
        return `<instructions from="${name}">Too long to include. Read this file.</instructions>`;
      }
      room -= text.length;
      return `<instructions from="${name}">\n${text.trim()}\n</instructions>`;
    })
    .join("\n\n");
}

export function readGuidance(runtime: Runtime, { withInstructions }: { withInstructions: boolean }): Guidance {
  const { workspace } = runtime;
  const sources = sourcesOf(runtime);
  const rules = withInstructions ? loadRules(sources) : [];
  const documents = [
    ...(withInstructions ? startingInstructions(sources, new Set()) : []),
    ...rules.filter(({ applies }) => applies === "always"),
  ];
  const optional = rules
    .filter(({ applies, description }) => applies === "request" && description)
    .map(({ path, description }) => headline(`- ${displayPath(workspace, path)}: ${description}`, 300));
  const memory = readMemory(workspace);
  const { skills, agents } = promptLists(runtime);
  const parts = [
    documents.length > 0 && "Follow these instructions. Where two disagree, the one nearer to the work holds.",
    renderDocuments(runtime, documents),
    optional.length > 0 && ["Read one of these rules before work that it covers:", ...optional].join("\n"),
    skills,
    memory && `<memory about="notes kept from earlier sessions">\n${memory}\n</memory>`,
  ];
  return {
    text: parts.filter(Boolean).join("\n\n"),
    agents,
    documents,
    waiting: rules.filter(({ applies }) => applies === "paths"),
  };
}
