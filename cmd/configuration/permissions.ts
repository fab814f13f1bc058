import { type } from "arktype";
import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import { grantsOf, withdrawGrants } from "../../lib/runtime/grants.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { columns } from "../../lib/support/text.ts";

const list = defineCommand({
  about: 'Show what "don\'t ask again" has allowed',
  access: () => [],
  run(_input, { runtime }) {
    const grants = grantsOf(runtime);
    return {
      text: columns(grants.map(({ rule, lasts }, index) => [String(index + 1), rule, `for this ${lasts}`])),
      note: grants.length === 0 ? '"Don\'t ask again" has allowed nothing in this project.' : undefined,
      data: grants,
    };
  },
});

const remove = defineCommand({
  input: type({ which: "string > 0" }),
  args: { which: { help: "Its number, its rule, or all", positional: "rest" } },
  about: "Withdraw a grant, so that cadet asks again",
  access: () => [{ kind: "setup" }],
  async run({ which }, { runtime }) {
    const rules = grantsOf(runtime)
      .filter(({ rule, label }, index) => ["all", rule, label, String(index + 1)].includes(which))
      .map(({ rule }) => rule);
    if (rules.length === 0 && which !== "all")
      throw new CadetError(`There is no grant "${which}". \`permissions\` lists them.`);
    await withdrawGrants(runtime, rules);
    return { text: `Withdrew ${rules.join(", ") || "nothing"}.` };
  },
});

export default defineVerbs({ list, remove }, "list");
