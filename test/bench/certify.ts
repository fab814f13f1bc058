// Measures the harness through the cadet process: bun test/bench/certify.ts [actions]
// Set CADET_TEST_BINARY to measure a build, not the source.
import { tempProject } from "../support/project.ts";
import { call, callTools, say, scriptedProvider } from "../support/provider.ts";

const actions = Number(process.argv[2] ?? 1000);
const rounds = 5;

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const show = (what, values) =>
  console.log(
    `${what}: ${median(values).toFixed(2)} ms (${Math.min(...values).toFixed(2)} to ${Math.max(...values).toFixed(2)})`,
  );

async function run(project, command, replies) {
  await using provider = scriptedProvider((_request, index) => replies[index] ?? say("Done."), { keepRequests: false });
  const { events, result } = await project.runJson(["-y", "--no-compact", command, "measure"], { provider });
  if (result.status !== "done") throw new Error(result.text);
  return { events };
}

/** Half the actions are edits, and half are commands whose rule reads a 10 KB file from their checkpoint. */
async function certification() {
  const filler = "# a line of the file that the rule reads\n".repeat(250);
  using project = tempProject({ state: `${filler}count 0\n`, "test.sh": "grep -q '[02468]$' state" }, { git: true });
  const model = (revision) =>
    call("model", {
      source: `// ${revision}
        rule("files", { on: "edit" }, (a) => ({ ok: a.applies, changed: a.paths }));
        rule("tests", { on: "bash" }, (a, before) => ({ ok: before.text("state").split("count ")[1] % 2 === 0, changed: [] }));`,
    });
  const pairs = Array.from({ length: actions / 2 }, (_, count) => [
    call("edit", { path: "state", old_string: `count ${count}`, new_string: `count ${count + 1}` }),
    call("bash", { command: `sh test.sh ${count}` }),
  ]);
  const [[firstEdit, firstTest], ...rest] = pairs;
  const { events } = await run(project, "agent", [
    callTools(model(0), firstEdit),
    callTools(firstTest),
    callTools(...rest.flat()),
    ...Array.from({ length: rounds }, (_, round) => callTools(model(round + 1))),
  ]);
  const steps = events.filter(({ type }) => type === "step_end");
  const replays = steps.slice(-rounds);
  if (!replays.every(({ text }) => text.replaceAll(",", "").includes(`${actions} predictions held`)))
    throw new Error(replays[0].text);
  show(
    `Certify a new model against ${actions} actions`,
    replays.map(({ durationMs }) => durationMs),
  );
  show(
    "One of the last 100 of those actions",
    steps.slice(-100 - rounds, -rounds).map(({ durationMs }) => durationMs),
  );
}

await certification();
