import { type } from "arktype";
import type { Agent } from "../agent/agent.ts";
import { resultText, runStep, skipsTheRest } from "../agent/steps.ts";
import { defineCommand } from "../commands/command.ts";
import type { Command, CommandEntry } from "../runtime/context.ts";
import type { CommandResult } from "../runtime/result.ts";
import { succeeded } from "../runtime/result.ts";
import { CadetError } from "../support/errors.ts";
import { plural } from "../support/text.ts";
import { certificateText, thenProceed } from "./advice.ts";
import { latestEntries, rulesText } from "./briefing.ts";
import { replay } from "./certificate.ts";
import { certify, type HarnessRun } from "./state.ts";
import { ModelFault, revise } from "./world-model/rules.ts";

const maxSourceChars = 50_000;
const maxNoteChars = 4000;

/** These tools touch only the run's own record. */
const access = () => [];

async function adopt(run: HarnessRun, given: string): Promise<CommandResult> {
  const { environment, ledger } = run;
  const source = environment.runtime.secrets.redact(given.replace(/^\s*```\w*\n([\s\S]*)```\s*$/, "$1"));
  const earlier = certify(run);
  try {
    run.evaluation = await replay(
      environment,
      await revise(environment.sandbox, run.evaluation.model, source),
      ledger.entries,
    );
  } catch (error) {
    if (!(error instanceof ModelFault)) throw error;
    run.plan.stop ??= { advice: `The \`model\` call failed. Send it again, corrected, ${thenProceed}` };
    throw new CadetError(`${error.message}\nThe world model is unchanged. Send the whole source again, corrected.`);
  }
  const { state, revision, mismatches } = certify(run);
  const repaired = earlier.mismatches.flatMap(({ entry }) =>
    mismatches.some((each) => each.entry === entry) ? [] : entry,
  );
  ledger.append({ type: "model", revision, source, state, repaired });
  return { text: state === "red" ? certificateText(run) : `Accepted. ${certificateText(run, 1)}` };
}

async function proceed(run: HarnessRun, agent: Agent, drop = false): Promise<CommandResult> {
  const calls = run.plan.waiting.splice(0);
  if (calls.length === 0)
    return { text: "No step was waiting from an earlier reply. Those held in this one need `proceed` in the next." };
  if (drop) return { text: `Dropped ${plural(calls.length, "held step")}.` };
  const results: CommandResult[] = [];
  for (const call of calls) if (!skipsTheRest(agent, results)) results.push(await runStep(agent, call));
  const text = calls.map(({ name }, index) => {
    const result = results[index];
    return `[${index + 1}/${calls.length} ${name}] ${result ? resultText(result) : "Not run."}`;
  });
  const decisive = results.find(({ endsRun, status }) => endsRun || status === "blocked");
  // The loop guard has seen each step by itself.
  const summed = { waited: true, skipsRest: results.some(({ skipsRest }) => skipsRest) };
  return { text: text.join("\n"), status: results.every(succeeded) ? undefined : "failed", ...summed, ...decisive };
}

interface Note {
  text: string;
  evidence?: number[];
  refutes?: number;
  waive?: number;
}

function note(run: HarnessRun, given: Note): CommandResult {
  const { entries } = run.ledger;
  const { evidence = [], refutes, waive } = given;
  const missing = evidence.find((index) => !entries[index]);
  if (missing !== undefined) throw new CadetError(`There is no entry ${missing}. \`ledger\` lists the latest.`);
  if (refutes !== undefined && entries[refutes]?.type !== "note")
    throw new CadetError(`Entry ${refutes} is not a note, so it cannot be refuted. Leave refutes out.`);
  const waivable = certify(run).mismatches.flatMap(({ entry, verdict }) => (verdict === "mismatch" ? entry : []));
  if (waive !== undefined && !waivable.includes(waive)) {
    const next = waivable.length > 0 ? `Those are: ${waivable.join(", ")}.` : "There is none, so leave waive out.";
    throw new CadetError(`Entry ${waive} is not a prediction that failed. ${next}`);
  }
  const { index } = run.ledger.append({ type: "note", ...given });
  return { text: `Noted as entry ${index}.${waive === undefined ? "" : ` ${certificateText(run, 1)}`}` };
}

function history(run: HarnessRun, index?: number): CommandResult {
  const { entries } = run.ledger;
  if (index === undefined) return { text: latestEntries(run, 30) };
  if (!entries[index]) throw new CadetError(`There is no entry ${index}. The last is ${entries.length - 1}.`);
  const related = entries.filter((entry) => entry.index === index || (entry.type === "outcome" && entry.of === index));
  return {
    text: related.map(({ prev: _prev, hash: _hash, time: _time, ...entry }) => JSON.stringify(entry)).join("\n"),
  };
}

function tool(name: string, description: string, command: Command): CommandEntry {
  return { name, summary: description, model: { tool: name, description }, load: async () => ({ default: command }) };
}

function harnessTools(run: HarnessRun, agent: () => Agent): CommandEntry[] {
  return [
    tool(
      "model",
      "Add rules, or replace them by name, and certify. Runs before the rest of the reply.",
      defineCommand({
        input: type({ source: `string <= ${maxSourceChars}` }),
        args: { source: { help: "JavaScript that calls rule(...) or remove(name)" } },
        access,
        run: ({ source }) => adopt(run, source),
      }),
    ),
    tool(
      "certify",
      "Replay the ledger through the world model, and show the rules.",
      defineCommand({
        input: type({}),
        args: {},
        access,
        async run() {
          run.evaluation = await replay(run.environment, run.evaluation.model, run.ledger.entries);
          return { text: `${certificateText(run, 20)}\n${rulesText(run)}`.trim() };
        },
      }),
    ),
    tool(
      "proceed",
      "Run the steps that were held from an earlier reply.",
      defineCommand({
        input: type({ "drop?": "boolean" }),
        args: { drop: { help: "Discard them instead" } },
        access,
        run: ({ drop }) => proceed(run, agent(), drop),
      }),
    ),
    tool(
      "ledger",
      "List the latest ledger entries.",
      defineCommand({
        input: type({ "index?": "number.integer" }),
        args: { index: { help: "Show this entry in full" } },
        access,
        run: ({ index }) => history(run, index),
      }),
    ),
    tool(
      "note",
      "Record a belief or a note.",
      defineCommand({
        input: type({
          text: `0 < string <= ${maxNoteChars}`,
          "evidence?": "number.integer[]",
          "refutes?": "number.integer",
          "waive?": "number.integer",
        }),
        args: {
          text: { help: "What you believe" },
          evidence: { help: "Ledger entries that show it" },
          refutes: { help: "An earlier note's entry" },
          waive: {
            help: "The entry of a failed prediction whose cause was not in the project's files, such as a flaky test",
          },
        },
        access,
        run: (given) => note(run, given),
      }),
    ),
    tool(
      "finish",
      "End the run. A reply with no calls also means done.",
      defineCommand({
        input: type({ status: "'done' | 'stuck'", summary: "string > 0" }),
        args: {
          status: { help: "stuck if you cannot do the task" },
          summary: { help: "Your answer, or why you are stuck" },
        },
        access,
        run(finish) {
          run.plan.finish = finish;
          return { text: "Received.", waited: true };
        },
      }),
    ),
  ];
}

/** The commands of a run, with the six tools that it adds. `agent` is asked for only when one of them runs. */
export function withHarnessTools(offered: CommandEntry[], run: HarnessRun, agent: () => Agent): CommandEntry[] {
  const own = harnessTools(run, agent);
  const others = offered
    .filter((entry) => !own.some(({ name }) => name === entry.name))
    // `finish` is how a run gives up, so the catalog need not offer a second way.
    .map((entry): CommandEntry => (entry.name === "fail" ? { ...entry, model: "unlisted" } : entry));
  return [...others, ...own];
}
