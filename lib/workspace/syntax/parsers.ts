/* The parsers that are in the binary already. Each is loaded when a file of its kind is first checked. */

import type { ParseError } from "jsonc-parser";
import { decodeText } from "../../support/files.ts";
import { parseJson } from "../../support/json.ts";
import { countLines, toLf } from "../../support/text.ts";

export interface SyntaxProblem {
  message: string;
  /** From 1. Some parsers give none. */
  line?: number;
}

/** Gives a file's first mistake, or nothing when it parses or cannot be checked. */
export type Parser = (content: Uint8Array) => Promise<SyntaxProblem | undefined>;

const lineAt = (text: string, offset: number) => countLines(text.slice(0, offset + 1)) || 1;

const transpilers = new Map<string, Bun.Transpiler>();

export function script(loader: "jsx" | "ts" | "tsx"): Parser {
  return async (content) => {
    try {
      const transpiler = transpilers.getOrInsertComputed(loader, () => new Bun.Transpiler({ loader }));
      // Every other method of the transpiler runs the file's macros, which are project code. This one takes no `#!` line.
      transpiler.scanImports(decodeText(content).replace(/^#!/, "//"));
      return undefined;
    } catch (error) {
      const { message, position } = (error instanceof AggregateError ? error.errors[0] : error) as BuildMessage;
      return { message, line: position?.line };
    }
  };
}

/** Only the transpiler's TypeScript takes decorators. It takes none of Flow's types. */
export const javascript: Parser = async (content) => {
  const problem = await script("jsx")(content);
  if (!problem || /@flow\b/.test(decodeText(content))) return undefined;
  return problem.message.includes("@") ? script("tsx")(content) : problem;
};

function json(allowsComments: boolean): Parser {
  return async (content) => {
    const text = decodeText(content);
    if (parseJson(text) !== undefined) return undefined;
    const { parse, printParseErrorCode } = await import("jsonc-parser");
    const errors: ParseError[] = [];
    parse(text, errors, { disallowComments: !allowsComments, allowTrailingComma: allowsComments });
    return errors[0] && { message: printParseErrorCode(errors[0].error), line: lineAt(text, errors[0].offset) };
  };
}

export const strictJson = json(false);
export const jsonWithComments = json(true);

export const yaml: Parser = async (content) => {
  const text = decodeText(content);
  try {
    Bun.YAML.parse(text);
    return undefined;
  } catch {
    // A template, as Helm, Rails and Maven have, is YAML only once it is filled in.
    if (/(?<!\$)\{[{%]|<%|: @[\w.-]+@/.test(text)) return undefined;
    const documents = (await import("yaml")).parseAllDocuments(text, { prettyErrors: false });
    const [mistake] = documents.flatMap(({ errors }) => errors);
    return mistake && { message: mistake.message, line: lineAt(text, mistake.pos[0]) };
  }
};

export const toml: Parser = async (content) => {
  try {
    Bun.TOML.parse(decodeText(content));
    return undefined;
  } catch (error) {
    return { message: (error as Error).message.replace(/^TOML Parse error: /, "") };
  }
};

export const shell: Parser = async (content) => {
  const text = toLf(decodeText(content));
  if (/^#!.*\b(zsh|fish|t?csh)\b/.test(text)) return undefined;
  const [mistake] = (await import("unbash")).parse(text).errors ?? [];
  return mistake && { message: mistake.message, line: lineAt(text, mistake.pos) };
};
