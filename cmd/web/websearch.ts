import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";
import { searchWeb } from "../../lib/web/search.ts";
import { answerFrom } from "./answer.ts";

export default defineCommand({
  input: type({
    query: "string > 0",
    "num?": "1 <= number.integer <= 50",
    "allow?": "string[]",
    "block?": "string[]",
    "answer?": "boolean",
  }),
  args: {
    query: { help: "What to search for", positional: "rest" },
    num: { help: "Results to show: 8 by default", alias: "n" },
    allow: { help: "Keep only this domain. It may be repeated", alias: "a" },
    block: { help: "Leave out this domain. It may be repeated", alias: "b" },
    answer: { help: "Have the model answer the query from the results" },
  },
  access: ({ query }, { settings }) => [
    { kind: "fetch", url: `${URL.parse(settings["web.searchUrl"])?.origin} searched for: ${query}` },
  ],
  async run({ query, num: count = 8, allow = [], block = [], answer }, context) {
    const results = await searchWeb(context.settings["web.searchUrl"], query, {
      count,
      allow,
      block,
      signal: context.signal,
    });
    if (results.length === 0) return { text: "", note: "Nothing was found. Try other words.", data: [] };
    const text = results
      .map(({ title, url, snippet }, index) => `${index + 1}. ${title}\n   ${url}\n   ${snippet}`.trimEnd())
      .join("\n\n");
    return answer
      ? { ...(await answerFrom(context, "websearch", text, query)), data: results }
      : { text, data: results };
  },
});
