import { basename } from "node:path";
import type { Choice } from "../../lib/events.ts";
import { firstChars } from "../../lib/support/cut.ts";
import { cjkRanges } from "../../lib/support/text.ts";
import type { CommandSummary } from "../dispatcher.ts";
import { List } from "../text/list.ts";

export interface CompletionSource {
  /** False while the draft is the answer to a question. */
  takesCommands: boolean;
  commands(): CommandSummary[];
  userCommands(): Promise<CommandSummary[]>;
  files(): Promise<string[]>;
}

/** The word at the caret that can be completed. */
interface Token {
  kind: "command" | "file";
  /** Where the name starts, after its `/`, `:` or `@`. */
  start: number;
  end: number;
  /** Without its quotes. */
  query: string;
}

const mentionAtEnd = new RegExp(`(?:^|[\\s${cjkRanges}])@("[^"\\n]*"?|(?:(?![${cjkRanges}]@)\\S)*)$`);

function tokenAt(text: string, caret: number, takesCommands: boolean): Token | undefined {
  if (/\S/.test(text[caret] ?? "")) return undefined;
  const command = /^[/:]([\w:-]*)$/.exec(text)?.[1];
  if (command !== undefined && takesCommands) return { kind: "command", start: 1, end: text.length, query: command };
  const [, word] = mentionAtEnd.exec(text.slice(Math.max(0, caret - 300), caret)) ?? [];
  if (word === undefined) return undefined;
  return { kind: "file", start: caret - word.length, end: caret, query: word.replace(/^"([^"]*)"?/, "$1") };
}

/** What a bare slash offers first. */
const everyday = ["help", "model", "diff", "resume", "plan", "undo"];

function commandChoices(source: CompletionSource, own: CommandSummary[], query: string): Choice[] {
  const rank = (name: string) => {
    if (query === "") return everyday.includes(name) ? everyday.indexOf(name) : everyday.length;
    return name === query ? 0 : name.startsWith(query) ? 1 : 2;
  };
  return source
    .commands()
    .filter(({ name }) => !own.some((command) => command.name === name))
    .concat(own)
    .filter(({ name }) => name.includes(query))
    .sort((a, b) => rank(a.name) - rank(b.name) || (a.name < b.name ? -1 : 1))
    .map(({ name, summary }) => ({ value: name, label: `/${name}`, hint: summary }));
}

function sharedStart([first = "", ...others]: string[]): string {
  let length = 0;
  while (length < first.length && others.every((name) => name[length] === first[length])) length++;
  return firstChars(first, length);
}

/** The list that `/` and `@` open. */
export class Completion {
  token?: Token;
  list = new List();
  /** The list in which the user chose a row. */
  private movedIn?: List;
  /** Listed when a mention starts and dropped when it ends, so it is fresh and costs nothing in between. */
  private files?: Promise<string[]>;
  /** The user's skills and workflows. */
  private ownCommands: CommandSummary[] = [];

  constructor(
    private readonly source: () => CompletionSource | undefined,
    private readonly onFound: () => void,
  ) {}

  get isOpen(): boolean {
    return this.list.items.length > 0;
  }

  /** The characters that every command with this start shares, and how many such commands there are. */
  get prediction(): { rest: string; matches: number } | undefined {
    const query = this.token?.kind === "command" ? this.token.query.toLowerCase() : "";
    const names = this.list.items.map(({ value }) => value).filter((name) => name.startsWith(query));
    return query && names.length > 0
      ? { rest: sharedStart(names).slice(query.length), matches: names.length }
      : undefined;
  }

  /** Whether Enter should take the highlighted file: a word such as `@alice` matches some path by chance. */
  get isFileMeant(): boolean {
    if (this.movedIn === this.list) return true;
    const path = this.list.selected?.value.toLowerCase() ?? "";
    const query = this.token?.query.toLowerCase() ?? "";
    return path.startsWith(query) || basename(path).includes(query) || path.includes(`/${query}`);
  }

  move(by: number): void {
    this.list.move(by);
    this.movedIn = this.list;
  }

  update(text: string, caret: number): void {
    const source = this.source();
    const token = source && tokenAt(text, caret, source.takesCommands);
    if (Bun.deepEquals(token, this.token)) return;
    const previous = this.token;
    this.token = token;
    if (token?.kind !== "file") this.files = undefined;
    if (token?.kind !== previous?.kind) this.close();
    if (!source || !token) return;
    if (token.kind === "file") void this.findFiles(source, token);
    else this.listCommands(source);
    if (token.kind === "command" && previous?.kind !== "command") void this.findOwnCommands(source);
  }

  private listCommands(source: CompletionSource): void {
    this.list = new List(commandChoices(source, this.ownCommands, this.token?.query.toLowerCase() ?? ""));
  }

  private async findOwnCommands(source: CompletionSource): Promise<void> {
    // Running a broken workflow reports why, which is the better moment.
    const found = await source.userCommands().catch(() => []);
    const isNews = found.map(({ name }) => name).join() !== this.ownCommands.map(({ name }) => name).join();
    this.ownCommands = found;
    if (!isNews || this.token?.kind !== "command") return;
    this.listCommands(source);
    this.onFound();
  }

  private async findFiles(source: CompletionSource, token: Token): Promise<void> {
    const { bestFiles } = await import("./file-finder.ts");
    const wanted = () => this.token === token;
    if (!wanted()) return;
    // Without a listing there is nothing to offer, and the path can still be typed.
    this.files ??= source.files().catch(() => []);
    const files = await this.files;
    const found = wanted() ? await bestFiles(files, token.query, wanted) : undefined;
    if (!found) return;
    this.list = new List(found.map((path) => ({ value: path, label: path })));
    this.onFound();
  }

  /** Closes the list until the word changes. */
  close(): void {
    this.list = new List();
  }
}
