/**
 * Runs in QuickJS before any model. It removes chance and freezes every global, so that a rule has nowhere to keep
 * state. Its value answers one question as JSON, and is given the means to load a source and to read a file.
 */
export const prelude = String.raw`"use strict";
(() => {
  delete Math.random;
  const frozen = new Set();
  (function freeze(value) {
    if (Object(value) !== value || frozen.has(value)) return;
    frozen.add(Object.freeze(value));
    freeze(Object.getPrototypeOf(value));
    for (const key of Reflect.ownKeys(value)) Object.values(Object.getOwnPropertyDescriptor(value, key)).forEach(freeze);
  })([globalThis, [].values(), ""[Symbol.iterator](), new Map().keys(), new Set().keys(), "".matchAll(/ /g),
    function* () {}, async function () {}, async function* () {}, [].values().drop(0), Iterator.from({ next() {} })]);

  const isText = (value) => typeof value === "string";
  const isPattern = (value) => value === undefined || isText(value) || value instanceof RegExp;
  const finds = (pattern, text) => (isText(pattern) ? text.includes(pattern) : text.search(pattern) !== -1);
  const matches = ({ on, match }, { tool, command }) =>
    (on === undefined || [on].flat().includes(tool)) && (match === undefined || finds(match, command));

  function declarations(source) {
    const declared = [];
    function rule(name, where, predict) {
      if (!isText(name) || !/^[\w .:/-]{1,60}$/.test(name) || Object(where) !== where || typeof predict !== "function")
        throw new TypeError('write rule("short-name", { on, match }, (action, before) => ({ ok, changed }))');
      const { on, match, ...rest } = where;
      if (Object.keys(rest).length > 0 || ![on ?? []].flat().every(isText) || !isPattern(match))
        throw new TypeError('a rule has only "on", a tool or a list of tools, and "match", a RegExp or a string');
      const line = Number(/model-\d+\.js:(\d+)/.exec(new Error().stack)?.[1]);
      declared.push({ name, on, match, predict, line });
    }
    source(rule, (name) => void declared.push({ name: String(name), removed: true }));
    return declared;
  }

  const everyday = [{ tool: "bash", command: "make" }, { tool: "bash", command: "git add ." }, { tool: "edit", command: "a" }];

  return (json, load, read, enter) => {
    const { revision, rules, action } = JSON.parse(json);
    if (!action) {
      const describe = (rule) =>
        ({ name: rule.name, line: rule.line, removed: rule.removed, broad: everyday.some((it) => matches(rule, it)) });
      return JSON.stringify(declarations(load(revision)).map(describe));
    }
    const loaded = new Map();
    for (const { name, revision } of rules) {
      enter(name);
      if (!loaded.has(revision)) loaded.set(revision, declarations(load(revision)));
      const rule = loaded.get(revision).findLast((each) => each.name === name);
      if (!matches(rule, action)) continue;
      const before = { text: (path) => read(path) ?? "", exists: (path) => read(path) !== undefined };
      const { ok, changed, output } = rule.predict(action, before) ?? {};
      if (typeof ok !== "boolean" && ok !== "unknown") throw new TypeError('ok must be true, false or "unknown"');
      if (changed !== "unknown" && !(Array.isArray(changed) && changed.every(isText)))
        throw new TypeError('changed must be a list of paths or globs, or "unknown"');
      if (!isPattern(output)) throw new TypeError("output must be a RegExp or a string");
      const pattern = output instanceof RegExp ? { source: output.source, flags: output.flags } : output;
      return JSON.stringify({ rule: name, prediction: { ok, changed, output: pattern } });
    }
    return "{}";
  };
})()`;
