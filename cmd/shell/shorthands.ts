// The names that users of other agents type. They exist only in the shell: as commands, they would take over
// `cadet review the parser` and `cadet rename foo to bar`, which are tasks.

interface Shorthand {
  name: string;
  summary: string;
  /** The line that it stands for, given what follows its name. */
  expand(rest: string): string;
  /** The arguments with which it is the command of the same name. */
  except?: RegExp;
}

const initRequest = `Write this project's instructions for coding agents.

Read the README, the build and CI files, and enough of the source to see its layout and conventions. If the project \
already has a CADET.md, AGENTS.md or CLAUDE.md, improve that file. Otherwise create AGENTS.md. Give the commands that \
build, lint and test it (one test too), where things live, and the rules that a newcomer would break. State only what \
you confirmed, leave out what any engineer would assume, and stay under 60 lines.`;

const reviewRequest = (subject: string): string => `Review ${subject || "the current changes"}.

${subject ? "" : "Those are the uncommitted changes, new files included, or else this branch's commits. "}\
Read the code around each change. Report bugs, security problems, broken callers and missing tests, the most serious \
first, each with its file and line and the input that shows it. Skip matters of taste. If you find nothing, say so. \
Change no file.`;

export const shorthands: Shorthand[] = [
  { name: "new", summary: "Start a new conversation", expand: () => "/session new -f" },
  { name: "rename", summary: "Name this session", expand: (name) => `/session rename -- ${JSON.stringify(name)}` },
  { name: "cost", summary: "Show this session's tokens and cost", expand: () => "/session cost" },
  { name: "context", summary: "Show what fills the model's window", expand: () => "/context usage", except: /./ },
  {
    name: "compact",
    summary: "Summarise the conversation so far, with a focus if you give one",
    expand: (focus) => (focus ? `/compact now -- ${JSON.stringify(focus)}` : "/compact now"),
    // A focus is a phrase. One word, or a word and a number, is one of the command's verbs.
    except: /^(-|now\b|\S+(\s+[\d.]+%?)?$)/i,
  },
  {
    name: "init",
    summary: "Have the model write the project's instructions",
    expand: (more) => `${initRequest}\n\n${more}`,
  },
  { name: "review", summary: "Have the model review the current changes, or what you name", expand: reviewRequest },
  { name: "exit", summary: "Leave the shell", expand: () => "/quit" },
];
