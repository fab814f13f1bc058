import { type } from "arktype";
import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import { reloadExtensions } from "../../lib/extensions/lifecycle.ts";
import { addNote, memoryNotes, memoryPath, removeNote } from "../../lib/prompts/memory.ts";
import type { Context } from "../../lib/runtime/context.ts";
import { columns } from "../../lib/support/text.ts";

/** Only a person's change reloads the prompt. A model knows its own, and a reload would lose the provider's cache. */
function changed({ caller, runtime }: Context, text: string) {
  if (caller === "person") reloadExtensions(runtime);
  return { text };
}

const list = defineCommand({
  about: "List the notes, which every task in this project is given",
  access: () => [],
  run(_, { workspace }) {
    const notes = memoryNotes(workspace);
    return {
      text: columns(notes.map((note, index) => [String(index + 1), note])),
      note:
        notes.length === 0
          ? "There are no notes. Add one with `memory add <note>`."
          : `Kept in ${memoryPath(workspace)}`,
      data: notes,
    };
  },
});

const add = defineCommand({
  about: "Add a note",
  input: type({ note: type(/\S/).describe("some text") }),
  args: { note: { help: "What to remember", positional: "rest" } },
  access: ({ note }) => [
    { kind: "effect", title: "Remember this in later sessions?", subject: `add ${note}`, detail: note },
  ],
  async run({ note }, context) {
    const { secrets } = context.runtime;
    await addNote(context.workspace, secrets.redact(note));
    return changed(context, "Remembered.");
  },
});

const remove = defineCommand({
  about: "Remove a note",
  input: type({ number: "number.integer >= 1" }),
  args: { number: { help: "Its number in the list", positional: true } },
  access: ({ number }, { workspace }) => [
    {
      kind: "effect",
      title: "Forget this note?",
      subject: `remove ${number}`,
      detail: memoryNotes(workspace)[number - 1],
    },
  ],
  async run({ number }, context) {
    const note = memoryNotes(context.workspace)[number - 1];
    await removeNote(context.workspace, number);
    return changed(context, `Forgot: ${note}`);
  },
});

export default defineVerbs({ list, add, remove }, "list");
