import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { BrokenReply, ErrorReply } from "../../lib/providers/failures.ts";
import { ProviderError } from "../../lib/providers/model.ts";
import { Draft } from "../../lib/providers/protocols/draft.ts";
import { responseSink } from "../../lib/providers/response.ts";
import { bytesOf, complete, protocolNames, signature, streamOf, vendors } from "./vendors.ts";
import { assistant, bodyFor, image, readCall, result, user, wire } from "./wire.ts";

const thought = "private thought";
const rich = complete({
  thought,
  text: "Héllo 世界 🎉\n",
  calls: [readCall("call_a", 'ü"\\.txt'), readCall("call_b")],
});
const asCalls = (calls) => calls.map(({ id, name, input }) => ({ id, name, arguments: JSON.stringify(input) }));
const fieldsOf = (value) => JSON.stringify(value).slice(1, -1);

describe.each(protocolNames)("%s", (name) => {
  const vendor = vendors[name];

  async function decoder() {
    const { protocol } = await import(`../../lib/providers/protocols/${name}.ts`);
    const response = streamOf(name, []);
    const framer = await protocol.loadFramer?.();
    return (chunks) => {
      let shown = "";
      const draft = new Draft((event) => {
        shown += event.text ?? "";
      });
      const sink = responseSink(response, { endpoint: { name: "Acme" }, protocol, draft, framer });
      for (const chunk of chunks) sink.feed(chunk);
      sink.end();
      return { message: draft.message("owner"), stop: draft.stop, counts: draft.counts, shown };
    };
  }

  describe.each([true, false])("with ai.stream %p", (stream) => {
    const settings = { "ai.stream": stream };

    test("a reply gives its text, parallel calls and usage, and shows no reasoning", async () => {
      await using provider = wire(name, [rich], { settings });
      const reply = await provider.ask();
      expect(reply).toMatchObject({
        message: { text: rich.text, calls: asCalls(rich.calls) },
        stop: "end",
        usage: { requests: 1, inputTokens: 1000, cachedTokens: 600, outputTokens: 50, estimated: false },
      });
      expect(provider.shown()).toBe(rich.text);
      expect(provider.emitted("reasoning")).toEqual([{ type: "reasoning" }]);
      expect(provider.body().stream ?? /stream/.test(provider.sent[0].path)).toBe(stream);
    });

    test.each(["length", "refusal"])("a reply can stop for %s", async (stop) => {
      await using provider = wire(name, [{ text: "So far", calls: [readCall("a")], stop }], { settings });
      const calls = stop === "length" ? [{ id: "a" }] : [];
      expect(await provider.ask()).toMatchObject({ stop, message: { text: "So far", calls } });
    });

    test("reasoning goes back as it came, also after a trip through the session log", async () => {
      await using provider = wire(name, [rich, { text: "Done" }], { settings });
      const saved = JSON.parse(JSON.stringify((await provider.ask()).message));
      await provider.ask([user("Go"), saved, result("call_a"), result("call_b")]);
      const { text } = provider.sent[1];
      expect(text).toContain(fieldsOf(vendor.echo(thought)));
      expect(text.match(/"call_[ab]"/g)).toEqual(['"call_a"', '"call_b"', '"call_a"', '"call_b"']);
    });
  });

  test("a stream reads the same when split at any byte, or at every byte", async () => {
    const decode = await decoder();
    const bytes = bytesOf(vendor.stream(rich));
    const expected = decode([bytes]);
    expect(expected.message.calls).toEqual(asCalls(rich.calls));
    for (let at = 0; at <= bytes.length; at++) {
      expect(decode([bytes.subarray(0, at), bytes.subarray(at)])).toEqual(expected);
    }
    expect(decode([...bytes].map((byte) => Uint8Array.of(byte)))).toEqual(expected);
  });

  test("a stream cut off at any byte is a broken reply, or else a whole one", async () => {
    const decode = await decoder();
    const bytes = bytesOf(vendor.stream(rich));
    const { message } = decode([bytes]);
    for (let at = 0; at < bytes.length; at++) {
      const outcome = await Promise.try(decode, [bytes.subarray(0, at)]).catch((error) => error);
      if (!(outcome instanceof BrokenReply)) expect(outcome.message).toEqual(message);
    }
  });

  test("any text and input survive the stream", async () => {
    const decode = await decoder();
    const anyText = fc.string({ unit: "binary" });
    await fc.assert(
      fc.property(anyText, anyText, (words, path) => {
        const reply = complete({ text: `.${words}`, calls: [readCall("call_a", path)] });
        const { message, shown } = decode([bytesOf(vendor.stream(reply))]);
        expect({ ...message, shown }).toMatchObject({
          text: reply.text,
          calls: asCalls(reply.calls),
          shown: reply.text,
        });
      }),
      { seed: 4, numRuns: 50 },
    );
  });

  test("a damaged stream never ends in an error of cadet's own", async () => {
    const decode = await decoder();
    const bytes = bytesOf(vendor.stream(rich));
    await fc.assert(
      fc.property(fc.nat(bytes.length - 1), fc.nat(255), (at, byte) => {
        try {
          decode([Uint8Array.from(bytes).fill(byte, at, at + 1)]);
          return true;
        } catch (error) {
          return [BrokenReply, ErrorReply, ProviderError].some((kind) => error instanceof kind);
        }
      }),
      { seed: 4, numRuns: 200 },
    );
  });

  test("an error in mid-stream is retried, and nothing of the first try is kept", async () => {
    const failed = streamOf(name, [...vendor.stream(rich).slice(0, -4), vendor.failure]);
    await using provider = wire(name, [failed, { text: "Second" }]);
    expect((await provider.ask()).message).toMatchObject({ text: "Second", calls: [] });
    expect(provider.emitted("retry")).toMatchObject([
      { attempt: 1, reason: expect.stringContaining("upstream fell over") },
    ]);
    expect(provider.sent[1].text).toBe(provider.sent[0].text);
  });

  test("a whole reply is taken from a server that ignores the wish for a stream", async () => {
    await using provider = wire(name, [Response.json(vendor.whole(rich))]);
    expect((await provider.ask()).message.calls).toEqual(asCalls(rich.calls));
  });

  test("images are sent from a user and from a tool, after all the results", async () => {
    const messages = [
      user("Look", { images: [image] }),
      assistant("", { id: "one" }, { id: "two" }),
      result("one", "a picture", { images: [{ ...image, data: "dG9vbA==" }] }),
      result("two", "last result"),
    ];
    expect(JSON.stringify(await bodyFor(name, messages))).toMatch(/aW1hZ2U=.*last result.*dG9vbA==/);
    const blind = JSON.stringify(await bodyFor(name, messages, { endpoint: { images: false } }));
    expect(blind).not.toMatch(/aW1hZ2U=|dG9vbA==/);
    expect(blind).toContain("cannot see images");
  });

  test.each(protocolNames)("a conversation begun on %s goes on, without the other model's reasoning", async (first) => {
    const foreignId = `fc|${"x".repeat(80)}`;
    await using before = wire(first, [{ ...rich, calls: [readCall(foreignId)] }], { endpoint: { provider: "other" } });
    const { message } = await before.ask();
    const sent = JSON.stringify(await bodyFor(name, [user("Go"), message, result(foreignId)]));
    expect(sent).not.toMatch(new RegExp(`${thought}|${signature}|rs_1|msg_1|fc_`));
    const ids = [...sent.matchAll(/"(?:id|call_id|tool_call_id|tool_use_id|toolUseId)":"([^"]*)"/g)].map(
      ([, id]) => id,
    );
    expect(ids).toEqual([expect.stringMatching(/^\w{1,40}$/), ids[0]]);
    expect(sent).toContain("世界");
  });

  test("each request extends the last, byte for byte but for the breakpoint", async () => {
    await using provider = wire(name, (_, index) => ({
      ...rich,
      calls: [readCall(`a${index}`), readCall(`b${index}`)],
    }));
    const messages = [user("Go")];
    for (let step = 0; step < 6; step++) {
      const { message } = await provider.ask(messages);
      messages.push(message, ...message.calls.map(({ id }) => result(id, "line\n".repeat(200))));
      if (step % 2) messages.push(user("A job ended.", { images: [image] }));
    }
    const texts = provider.sent.map(({ text }) =>
      text.replace(/,"cache_control":\{.*?\}|,\{"cachePoint":\{.*?\}\}/g, ""),
    );
    for (const [index, text] of texts.slice(1).entries())
      expect(text).toStartWith(texts[index].replace(/(\]\}){1,2}$/, ""));
  });

  test("a damaged history is mended", async () => {
    const messages = [
      user("Go"),
      result("gone", "orphaned result"),
      assistant(" "),
      user(""),
      assistant("", { id: "one", arguments: '{"path":' }, { id: "two", name: "made up!" }),
      user("A timer fired."),
      result("one", ""),
      user("half a pair \ud83d"),
    ];
    const sent = JSON.stringify(await bodyFor(name, messages));
    expect(sent).toMatch(/orphaned result.*made_up_.*\(no output\).*interrupted.*A timer fired.*half a pair \ufffd/);
    expect(sent).not.toMatch(/gone|"(text|content)":" ?"|\\"path\\":"/);
    expect(sent.match(/"(one|two)"/g)).toEqual(['"one"', '"two"', '"one"', '"two"']);
  });

  test("a body is the same whether it was built step by step or afresh, however the history changed", async () => {
    const pool = [user("One"), user(""), assistant(" "), assistant("Hi"), assistant("", { id: "a" }, { id: "b" })];
    pool.push(result("a", "x".repeat(4096)), result("b", "", { images: [image] }));
    const edit = fc.tuple(fc.nat(3), fc.array(fc.constantFrom(...pool), { maxLength: 5 }));
    await using provider = wire(name, () => ({ text: "ok" }), { endpoint: { quirks: { mistralHistory: true } } });
    await fc.assert(
      fc.asyncProperty(fc.array(edit, { maxLength: 6 }), async (edits) => {
        const messages = [user("Go")];
        for (const [dropped, added] of edits) {
          messages.splice(Math.max(1, messages.length - dropped), dropped, ...added);
          await provider.ask(messages);
          await provider.ask(structuredClone(messages));
          expect(provider.sent.at(-2).text).toBe(provider.sent.at(-1).text);
        }
      }),
      { seed: 4, numRuns: 40 },
    );
  });

  test("requests made at once keep their own bodies", async () => {
    await using provider = wire(name, ({ text }) => ({ text: /task \d/.exec(text)[0] }), {
      endpoint: { authorize: () => Bun.sleep(1) },
    });
    const shared = user("Go");
    await provider.ask([shared, user("task 0")]);
    const tasks = ["task 1", "task 2", "task 3"];
    const replies = await Promise.all(tasks.map((task) => provider.ask([shared, user(task)])));
    expect(replies.map(({ message }) => message.text)).toEqual(tasks);
  });
});
