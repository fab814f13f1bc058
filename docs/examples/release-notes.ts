// Run in a project with: bun release-notes.ts "Add a note about the new flag"
import { appendFile } from "node:fs/promises";
import { join } from "node:path";
import { openAgent, type Tool } from "cadet";

const addNote: Tool<{ note: string }> = {
  name: "add_release_note",
  description: "Add one line to the release notes.",
  parameters: { type: "object", properties: { note: { type: "string" } }, required: ["note"] },
  async run({ note }, { cwd }) {
    await appendFile(join(cwd, "NOTES.md"), `- ${note}\n`);
    return { text: "Added.", changes: [{ path: "NOTES.md", added: 1, removed: 0, diff: `+- ${note}` }] };
  },
};

await using agent = await openAgent({
  tools: [addNote],
  approve: ({ tool }) => tool === addNote.name || { choice: "no", instruction: "Only add release notes." },
});

const outline = (await agent.mapProject())
  .slice(0, 100)
  .map(({ path, definitions }) => `${path}: ${definitions.map(({ name }) => name).join(", ")}`);

const run = agent.run(`${process.argv[2]}\n\nThe project:\n${outline.join("\n")}`, {
  signal: AbortSignal.timeout(300_000),
});
for await (const event of run) {
  if (event.type === "step_start") console.error(event.label);
}

const { text, changedFiles, exitCode } = await run.result;
console.log(`${text}\nChanged: ${changedFiles.join(", ")}`);
process.exitCode = exitCode;
