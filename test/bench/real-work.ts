// Real work: eight rounds of reading a file, editing it, running a command that writes a file, and running a test.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { median, playTask } from "./measure.ts";
import { readableFiles } from "./places.ts";

const roundCount = 8;
const stepKinds = ["read", "edit", "write", "test"];

// No agent can tell from `sh check.sh` that it only reads. Both commands are trivial, since their own time is no
// agent's overhead.
const testScript = 'read built < "built-$1.txt" && [ "$built" = "$1" ] && echo "round $1 passed"\n';

/** A line of code that the file holds once, so that every agent's edit tool can find it. */
const uniqueLine = (text) =>
  text.split("\n").find((line) => /^[\w\t][^\\/]{20,100};$/.test(line) && text.split(line).length === 2);

function planRounds(place) {
  const rounds = readableFiles(place, roundCount * 8)
    .map((file) => ({ ...file, before: readFileSync(join(place.root, file.path), "utf8") }))
    .filter(({ path, before }) => /\.(c|ts)$/.test(path) && before.length < 16_000 && uniqueLine(before))
    .slice(0, roundCount)
    .map((file, index) => {
      const [number, line] = [index + 1, uniqueLine(file.before)];
      const edited = `${line} /* edit ${number} */`;
      return { ...file, number, line, edited, after: file.before.replace(line, () => edited) };
    });
  if (rounds.length < roundCount) throw new Error(`${place.root} lacks ${roundCount} C or TypeScript files to edit.`);
  return rounds;
}

const roundsByRoot = new Map();

const stepsOf = (agent, root, { path, word, number, line, edited }) => [
  { call: agent.readCall(join(root, path)), proof: word },
  { call: agent.editCall(join(root, path), line, edited) },
  { call: agent.shellCall(`echo ${number} > built-${number}.txt`) },
  { call: agent.shellCall(`sh check.sh ${number}`), proof: `round ${number} passed` },
];

/** Has an agent do the work, checks the files that it left, and puts the repository back. */
export async function runRealWork(agent, place, count = roundCount) {
  const rounds = roundsByRoot.getOrInsertComputed(place.root, () => planRounds(place)).slice(0, count);
  const at = (path) => join(place.root, path);
  writeFileSync(at("check.sh"), testScript);
  try {
    const steps = rounds.flatMap((round) => stepsOf(agent, place.root, round));
    const { stepsMs, ...figures } = await playTask(agent, place, steps);
    const wrong = rounds.find(({ path, after }) => readFileSync(at(path), "utf8") !== after);
    if (wrong) throw new Error(`${wrong.path} is not as the edit should have left it.`);
    const ofKind = (kind) => median(stepsMs.filter((_ms, step) => stepKinds[step % stepKinds.length] === kind));
    return { ...figures, ...Object.fromEntries(stepKinds.map((kind) => [`${kind}Ms`, ofKind(kind)])), stepsMs };
  } finally {
    for (const { path, before, number } of rounds) {
      writeFileSync(at(path), before);
      rmSync(at(`built-${number}.txt`), { force: true });
    }
    rmSync(at("check.sh"));
  }
}
