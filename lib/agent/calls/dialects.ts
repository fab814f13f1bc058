// The one table of what models write for cadet's tools, having learned those of Claude Code, Codex, opencode, pi and
// Gemini CLI. A field that is in no list here stays in the call, which is then rejected: dropping it could change the result.

import type { Fields } from "../../support/json.ts";
import {
  asCommand,
  type Translation,
  translateCellEdit,
  translateDelegation,
  translateKeystrokes,
  translateNewTodo,
  translateQuestion,
  translateTodos,
  translateTodoUpdate,
} from "./to-commands.ts";
import { translateBash, translateEdit, translateGlob, translateGrep, translateRead } from "./to-tools.ts";

export interface Dialect {
  /** Other names of the tool. Here and in `fields`, letter case and underscores do not count. */
  names: string[];
  /** Each field's other names. A field that the tool lacks is for `translate` to use up. */
  fields: Record<string, string[]>;
  /** Fields that change nothing in what the call does. */
  ignored?: string[];
  /** Fields in which an empty string or list is a value. Elsewhere it means that the field is left out. */
  mayBeEmpty?: string[];
  /** Reads arguments that are not JSON. */
  fromText?(text: string): Fields | undefined;
  /** For one tool that does the work of several: cadet's tool for each value of its `command` field. */
  toolByCommand?: Record<string, string>;
  /** What renaming cannot do. It gives `undefined` when the meaning is not certain. */
  translate?(input: Fields, cwd: string): Translation | undefined;
  /** For a command that has no tool of its own: the line that a model is told to send, if its call was not translated. */
  usage?: string;
  /** What the model is told after that line, or in its place. */
  note?: string;
}

const path = ["file_path", "file", "filename", "absolute_path", "target_file"];
const folder = ["dir", "directory", "dir_path", "target_directory", "file_path"];
const remarks = ["description", "explanation", "justification", "reason", "instruction"];
const jobId = ["bash_id", "shell_id", "task_id", "session_id"];
const oldText = ["old_text", "old_str", "old"];
const newText = ["new_text", "new_str", "new"];

/** By the name of cadet's tool, or of the command that the `cadet` tool runs for it. */
export const dialects: Record<string, Dialect> = {
  read: {
    names: ["read_file", "view", "view_file", "view_image", "open_file"],
    fields: {
      path,
      offset: ["start_line", "line_start"],
      limit: ["max_lines"],
      end_line: ["line_end"],
      view_range: [],
    },
    ignored: [...remarks, "detail", "allow_large"],
    translate: translateRead,
  },
  edit: {
    names: ["edit_file", "multi_edit", "replace", "str_replace", "search_replace"],
    fields: { path, old_string: oldText, new_string: newText, replace_all: [], edits: [] },
    ignored: remarks,
    mayBeEmpty: ["old_string", "new_string"],
    translate: translateEdit,
  },
  write: {
    names: ["write_file", "create_file", "write_to_file"],
    fields: { path, content: ["contents", "file_text", "text"] },
    ignored: remarks,
    mayBeEmpty: ["content"],
  },
  str_replace_editor: {
    names: ["str_replace_based_edit_tool"],
    fields: {},
    toolByCommand: { view: "read", create: "write", str_replace: "edit" },
    note: "Change a file with edit.",
  },
  patch: {
    names: ["apply_patch"],
    fields: { diff: ["input", "patch", "patch_text"] },
    ignored: remarks,
    fromText: (diff) => (/^\s*(\*\*\* Begin Patch|diff --git |--- )/.test(diff) ? { diff } : undefined),
  },
  bash: {
    names: [
      "shell",
      "shell_command",
      "exec_command",
      "local_shell",
      "container.exec",
      "run_shell_command",
      "execute_bash",
      "execute_command",
      "run_command",
      "run_terminal_cmd",
    ],
    fields: {
      command: ["cmd"],
      description: ["justification", "explanation"],
      timeout: ["timeout_ms"],
      timeout_seconds: ["timeout_sec"],
      workdir: ["cwd", "working_directory", "directory", "dir_path"],
      background: ["run_in_background", "is_background"],
      tty: [],
    },
    // What a command may do is not the model's choice, so its requests for more are dropped.
    ignored: [
      "login",
      "yield_time_ms",
      "max_output_tokens",
      "sandbox_permissions",
      "with_escalated_permissions",
      "prefix_rule",
      "dangerously_disable_sandbox",
    ],
    translate: translateBash,
  },
  grep: {
    names: ["grep_files", "grep_search", "search_file_content", "rg"],
    fields: {
      pattern: ["query", "regex"],
      path: [...folder, "paths"],
      include: ["glob", "include_pattern", "file_pattern"],
      exclude: ["exclude_pattern"],
      ignore_case: ["-i", "case_insensitive"],
      context: ["-C", "context_lines"],
      after: ["-A"],
      before: ["-B"],
      fixed: ["literal", "fixed_strings"],
      case_sensitive: [],
      output_mode: [],
    },
    // Without a limit the result is only longer, and cadet bounds it.
    ignored: [...remarks, "-n", "head_limit", "limit", "max_results"],
    translate: translateGrep,
  },
  glob: {
    names: ["find", "find_files", "glob_file_search"],
    fields: { pattern: ["glob", "glob_pattern"], path: folder },
    ignored: remarks,
    translate: translateGlob,
  },
  cadet: { names: [], fields: { command: ["cmd", "line"] }, ignored: remarks },
  ls: {
    names: ["list", "list_dir", "list_directory", "list_files"],
    fields: { path: folder, ignore: [], depth: ["max_depth"] },
    ignored: [...remarks, "limit"],
    translate: ({ path = ".", ignore, depth, ...rest }) =>
      asCommand("ls", [path], rest, { ignore, "max-depth": depth }),
    usage: "ls [path] [-a -l -R]",
  },
  webfetch: {
    names: ["fetch"],
    fields: { url: [], prompt: ["question"] },
    ignored: ["format", "timeout"],
    translate: ({ url, prompt = [], ...rest }) => asCommand("webfetch", [url, prompt].flat(), rest),
    usage: "webfetch <url> [question]",
  },
  websearch: {
    names: ["google_web_search"],
    fields: { query: [], allow: ["allowed_domains"], block: ["blocked_domains"] },
    ignored: ["num_results"],
    translate: ({ query, allow, block, ...rest }) => asCommand("websearch", [query], rest, { allow, block }),
    usage: "websearch <query>",
  },
  notebookread: {
    names: [],
    fields: { path: ["notebook_path", ...path], cell: ["cell_id"] },
    translate: ({ path, cell, ...rest }) => asCommand("notebookread", [path], rest, { cell }),
    usage: "notebookread <file> [-c cell]",
  },
  notebookedit: {
    names: [],
    fields: {
      path: ["notebook_path", ...path],
      cell: ["cell_id"],
      source: ["new_source"],
      mode: ["edit_mode"],
      type: ["cell_type"],
    },
    mayBeEmpty: ["source"],
    translate: translateCellEdit,
    usage: "notebookedit <file> <cell> '<source>' [-m insert|delete] [-t code|markdown]",
    note: "A new cell goes before the one named, or last for `end`.",
  },
  todoread: {
    names: ["task_list", "task_get"],
    fields: {},
    ignored: ["task_id"],
    translate: (rest) => asCommand("todoread", [], rest),
    usage: "todoread",
  },
  todowrite: {
    names: ["update_plan", "write_todos"],
    fields: { todos: ["plan"] },
    ignored: remarks,
    mayBeEmpty: ["todos"],
    translate: translateTodos,
    usage: "todowrite set-all '[x] <done>' '[~] <in progress>' '[ ] <to do>'",
  },
  "todowrite add": {
    names: ["task_create"],
    fields: { subject: [], description: [] },
    ignored: ["active_form"],
    translate: translateNewTodo,
    usage: "todowrite add <text>",
  },
  "todowrite update": {
    names: ["task_update"],
    fields: { id: ["task_id"], subject: [], status: [] },
    ignored: ["active_form"],
    translate: translateTodoUpdate,
    usage: "todowrite update <id> [text] [-s pending|in_progress|completed]",
  },
  delegate: {
    names: ["task", "agent"],
    fields: { prompt: [], agent: ["subagent_type"] },
    // The user chooses the model that is paid for. opencode's `command` only says what led to the call.
    ignored: ["description", "model", "effort", "command"],
    translate: translateDelegation,
    usage: "delegate --agent general-purpose '<the whole job>'",
    note: "Each sub-agent starts afresh. `workers start '<job>'` runs one in the background, and `--worktree` gives it a worktree.",
  },
  "workers start": {
    names: ["spawn_agent", "resume_agent", "send_input", "send_message"],
    fields: {},
    usage: "workers start '<the whole job>' ['<another job>' ...]",
    note: "A worker starts afresh, and takes no further message. `workers wait` gives the answers.",
  },
  "workers wait": { names: ["wait_agent"], fields: {}, usage: "workers wait [seconds]" },
  "workers status": { names: ["list_agents"], fields: {}, usage: "workers status" },
  "workers stop": { names: ["close_agent"], fields: {}, usage: "workers stop", note: "It ends all of them." },
  "job start": { names: ["monitor"], fields: {}, usage: "job start <command>", note: "`job output <id>` reads it." },
  "job output": {
    names: ["bash_output", "task_output"],
    fields: { id: jobId },
    // The reply says whether the job still runs, and a model can then use `job wait`.
    ignored: ["block", "timeout"],
    translate: ({ id, ...rest }) => asCommand("job output", [id], rest),
    usage: "job output <id>",
  },
  "job send": {
    names: ["write_stdin"],
    fields: { id: jobId, text: ["chars"] },
    ignored: ["yield_time_ms", "max_output_tokens"],
    translate: translateKeystrokes,
    usage: "job send <id> <text or Ctrl+C>",
  },
  "job stop": {
    names: ["kill_shell", "kill_bash", "task_stop"],
    fields: { id: jobId },
    translate: ({ id, ...rest }) => asCommand("job stop", [id], rest),
    usage: "job stop <id>",
  },
  "timer create": { names: ["schedule_wakeup", "cron_create"], fields: {}, usage: "timer create --every 2m <note>" },
  "skills show": {
    names: ["skill"],
    fields: { name: ["skill"] },
    translate: ({ name, ...rest }) => asCommand("skills show", [name], rest),
    usage: "skills show <name>",
  },
  askuser: {
    names: ["ask_user_question", "request_user_input", "question"],
    fields: { questions: [] },
    translate: translateQuestion,
    usage: "askuser '<question>' '<choice>' '<choice>'",
    note: "It takes one question, and gives one answer.",
  },
  help: { names: ["tool_search"], fields: {}, usage: "help [command]", note: "Every tool is loaded already." },
  exit_plan_mode: { names: ["plan_exit"], fields: {}, note: "Give the plan as your answer, with no call." },
};
