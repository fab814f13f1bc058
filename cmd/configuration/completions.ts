import { type } from "arktype";
import { optionsOf } from "../../lib/commands/arguments.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { entriesOf } from "../../lib/commands/lookup.ts";
import type { OptionTable } from "../../lib/commands/options.ts";
import { quote } from "../../lib/commands/words.ts";
import type { CommandEntry } from "../../lib/runtime/context.ts";
import { settingNames } from "../../lib/settings/schema.ts";
import { globalOptions } from "../cli/global-options.ts";

interface Completable {
  name: string;
  summary: string;
  /** Verbs, and other words that may follow the name. */
  words: string[];
  options: OptionTable;
}

async function completable({ name, summary, load }: CommandEntry, names: string[]): Promise<Completable> {
  const { default: declared } = await load();
  const forms = "verbs" in declared ? declared.verbs : { "": declared };
  const words = name === "help" ? names : name === "config" ? settingNames : Object.keys(forms).filter(Boolean);
  return { name, summary, words, options: Object.assign({}, ...Object.values(forms).map(optionsOf)) };
}

const needsValue = ({ type, valueIsOptional }: OptionTable[string]): boolean => type === "string" && !valueIsOptional;

const spellings = (options: OptionTable): string[] =>
  Object.entries(options).flatMap(([name, { alias = [] }]) =>
    [name, ...alias].map((each) => (each.length === 1 ? `-${each}` : `--${each}`)),
  );

/** bash and zsh share the search for the command word, and differ in how they are given words and offer them. */
function chooseWords(commands: Completable[], typed: string): string {
  const valued = Object.fromEntries(Object.entries(globalOptions).filter(([, option]) => needsValue(option)));
  const cases = commands.map(
    ({ name, words, options }) => `    ${name}) offered='${[...words, ...spellings(options)].join(" ")}' ;;`,
  );
  return `  local word command= skip= offered=
  for word in ${typed}; do
    if [ -n "$skip" ]; then [ "$word" = = ] || skip=; continue; fi
    case $word in
      ${spellings(valued).join("|")}) skip=1 ;;
      -*) ;;
      *) command=$word; break ;;
    esac
  done
  [ -n "$skip" ] || case $command in
    '') offered='${[...commands.map(({ name }) => name), ...spellings(globalOptions)].join(" ")}' ;;
${cases.join("\n")}
  esac`;
}

function fishOptions(condition: string, options: OptionTable): string[] {
  return Object.entries(options).map(([name, option]) => {
    const { alias = [], description } = option;
    const short = alias.filter((each) => each.length === 1).map((letter) => ` -s ${letter}`);
    return `complete -c cadet -n ${quote(condition)} -l ${name}${short.join("")}${needsValue(option) ? " -r" : ""} -d ${quote(description)}`;
  });
}

const scripts: Record<"bash" | "zsh" | "fish", (commands: Completable[]) => string> = {
  bash: (commands) => `_cadet() {
${chooseWords(commands, `"\${COMP_WORDS[@]:1:COMP_CWORD-1}"`)}
  COMPREPLY=($(compgen -W "$offered" -- "\${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _cadet cadet`,
  zsh: (commands) => `#compdef cadet
_cadet() {
${chooseWords(commands, `"\${(@)words[2,CURRENT-1]}"`)}
  compadd -- \${=offered} || _files
}
compdef _cadet cadet`,
  fish: (commands) =>
    [
      ...fishOptions("__fish_use_subcommand", globalOptions),
      ...commands.flatMap(({ name, summary, words, options }) => [
        `complete -c cadet -n __fish_use_subcommand -f -a ${name} -d ${quote(summary)}`,
        ...(words.length > 0
          ? [`complete -c cadet -n '__fish_seen_subcommand_from ${name}' -a '${words.join(" ")}'`]
          : []),
        ...fishOptions(`__fish_seen_subcommand_from ${name}`, options),
      ]),
    ].join("\n"),
};

export default defineCommand({
  input: type({ shell: "'bash' | 'zsh' | 'fish'" }),
  args: { shell: { help: "bash, zsh or fish", positional: true } },
  about:
    'Load it from your start-up file, as in `eval "$(cadet completions bash)"` or `cadet completions fish | source`.',
  access: () => [],
  async run({ shell }, { runtime }) {
    const entries = entriesOf(runtime.groups).filter(({ shellOnly }) => !shellOnly);
    const names = entries.map(({ name }) => name);
    return { text: scripts[shell](await Promise.all(entries.map((entry) => completable(entry, names)))) };
  },
});
