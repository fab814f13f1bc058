import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { existsSync, rmSync, statSync, utimesSync } from "node:fs";
import { relative } from "node:path";
import * as fc from "fast-check";
import { isCredentialFile as isSecret } from "../../lib/security/credential-files.ts";
import { looksLikeToken, mayBeToken } from "../../lib/support/generated.ts";
import { definitionsIn } from "../../lib/workspace/definitions.ts";
import { keepIndexFresh, refreshIndex } from "../../lib/workspace/index/refresh.ts";
import { searchIndex } from "../../lib/workspace/index/search.ts";
import { indexPath } from "../../lib/workspace/index/store.ts";
import { termsOf, wholeTerm } from "../../lib/workspace/index/terms.ts";
import { placeOf } from "../files/place.ts";
import { cadetCommand, tempProject, until } from "../support/project.ts";

async function found(project, words, settings = {}, cwd = ".") {
  const hits = await searchIndex(placeOf(project, settings, cwd), words, { isSecret, limit: 10 });
  return hits.map(({ path }) => relative(project.root, path));
}

test.each([
  ["parseHTTPHeader()", "http header"],
  ["max_retry_count = 1", "maxRetryCount"],
  ["class RetryPolicy", "retrypolicy"],
  ["it is parsing entries", "parse entry"],
  ["one_two_three_four_five", "OneTwoThreeFourFive"],
  ["Größe im Café", "größe"],
  ["Größe im Café", "cafe"],
  ["cafe\u0301", "café"],
  ["получитьДанные", "данные"],
  ["这个函数读取配置文件", "配置"],
  ["ファイルを読み込む", "ファイル"],
  ["설정을 읽습니다", "설정"],
  ["อ่านไฟล์การตั้งค่า", "ไฟล์"],
  ["फ़ाइल पढ़ें", "पढ़ें"],
  ["قراءة الملف", "الملف"],
  ["a—dash", "dash"],
  ["constructor __proto__", "constructor proto"],
  ["mask = 0xFF00", "0xff00"],
])("%s is found by %s", async (text, words) => {
  using project = tempProject({ "x.txt": `first\n${text}\n`, "y.txt": "something else\n" });
  const hits = await searchIndex(placeOf(project), words, { isSecret, limit: 10 });
  expect(hits).toMatchObject([{ path: project.path("x.txt"), lines: [{ line: 2, text }] }]);
});

test.each([
  ["ts", "export async function wanted(a) {"],
  ["ts", "export const wanted = () => 1;"],
  ["ts", "export type wanted = string;"],
  ["ts", "  async wanted(a: string): Promise<void> {"],
  ["py", "class wanted(Base):"],
  ["py", "    def wanted(self):"],
  ["py", "wanted = 3"],
  ["go", "func (s *Server) wanted(a int) error {"],
  ["go", "type wanted struct {"],
  ["rs", "pub(crate) fn wanted<T>(a: T) {"],
  ["java", "    public static List<String> wanted(int a) throws E {"],
  ["c", "static inline __alloc_size(1, 2) void *wanted(size_t n,\n\t\tint flags)\n{"],
  ["cpp", "void Thing::wanted() const {"],
  ["c", "struct wanted {"],
  ["h", "#define wanted(x) x"],
  ["sh", "wanted() {"],
])("in a .%s file, %j is a definition", (extension, text) => {
  expect(definitionsIn(`a.${extension}`, `\n${text}\n`).map(({ name }) => name)).toEqual(["wanted"]);
});

test.each(["int wanted(void);", "struct wanted *p;", "  if (wanted) {", "\twanted(a);", "import { wanted } from 'x';"])(
  "%j is no definition",
  (text) => expect(["a.c", "a.ts"].flatMap((path) => definitionsIn(path, text))).toEqual([]),
);

test("the file that defines a name comes before hundreds that use it more", async () => {
  const users = Array.from({ length: 200 }, (_, index) => [`use${index}.ts`, "new RetryPolicy();\n".repeat(30)]);
  const source = `${"// filler words here\n".repeat(300)}export class RetryPolicy {}\n`;
  using project = tempProject({ ...Object.fromEntries(users), "retry-policy.md": "RetryPolicy", "z.ts": source });
  for (const words of ["RetryPolicy", "retry policy", "where is the RetryPolicy class"]) {
    expect((await found(project, words))[0]).toBe("z.ts");
  }
});

test("a file with all the words comes before one that repeats some", async () => {
  using project = tempProject({ a: "apple ".repeat(50), b: "pear and apple", c: "pear ".repeat(50), d: "plum" });
  expect(await found(project, "apple pear")).toEqual(["b", "a", "c"]);
});

test("only what changed is read again, even when its size and time are as before", async () => {
  using project = tempProject({ a: "apple", b: "berry", c: "cherry" });
  const refresh = () => refreshIndex(placeOf(project), { isSecret });
  expect(await refresh()).toEqual({ files: 3, updated: 3, removed: 0 });
  expect(await refresh()).toEqual({ files: 3, updated: 0, removed: 0 });
  const { atime, mtime } = statSync(project.path("a"));
  project.write("a", "melon");
  utimesSync(project.path("a"), atime, mtime);
  rmSync(project.path("b"));
  expect(await refresh()).toEqual({ files: 2, updated: 1, removed: 1 });
  expect(await found(project, "melon apple berry")).toEqual(["a"]);
});

test("after any changes a search finds exactly the files with the word, and dead segments go", async () => {
  const words = ["apple", "berry", "melon"];
  const step = fc.array(fc.tuple(fc.constantFrom("f1", "f2", "d/f3", "d/f4"), fc.subarray(words)), { maxLength: 4 });
  const fresh = fc.property(fc.array(step, { minLength: 3, maxLength: 6 }), async (steps) => {
    using project = tempProject();
    const model = new Map();
    for (const changes of steps) {
      for (const [name, content] of changes) {
        model.set(name, content);
        if (content.length > 0) project.write(name, content.join(" "));
        else rmSync(project.path(name), { force: true });
      }
      const holders = [...model.keys()].filter((name) => model.get(name).includes("apple"));
      expect((await found(project, "apple")).sort()).toEqual(holders.sort());
    }
    using database = new Database(indexPath(placeOf(project)));
    const [[segments]] = database.query("SELECT count(DISTINCT segment) FROM postings").values();
    expect(segments).toBeLessThanOrEqual([...model.values()].filter((content) => content.length > 0).length);
  });
  await fc.assert(fresh, { seed: 8, numRuns: 12 });
});

test("a search covers the starting folder, and leaves the rest of the index as it is", async () => {
  using project = tempProject({ "sub/a": "apple", "sub-other/b": "apple", top: "apple" }, { git: true });
  expect(await found(project, "apple")).toHaveLength(3);
  expect(await found(project, "apple", {}, "sub")).toEqual(["sub/a"]);
  expect(await refreshIndex(placeOf(project), { isSecret })).toMatchObject({ updated: 0, removed: 0 });
});

test("credential files are never found, and large and binary files only by name", async () => {
  const large = `hunter ${"x ".repeat(600_000)}`;
  using project = tempProject({ ".env": "KEY=hunter", "huge.log": large, "logo.png": "\0hunter" });
  expect(await found(project, "hunter env")).toEqual([]);
  expect((await found(project, "huge logo")).sort()).toEqual(["huge.log", "logo.png"]);
});

test("a damaged index is built again", async () => {
  using project = tempProject({ a: "apple" });
  project.write(indexPath(placeOf(project)), "not a database, and long enough to be looked at".repeat(99));
  expect(await found(project, "apple")).toEqual(["a"]);
});

test("indexing.enabled false searches the index as it stands", async () => {
  using project = tempProject({ a: "apple" });
  await found(project, "apple");
  project.write("b", "apple");
  expect(await found(project, "apple", { "indexing.enabled": false })).toEqual(["a"]);
});

test("a file that another cadet indexes again in the middle of a query is still found", async () => {
  using project = tempProject({ a: "apple" });
  await found(project, "apple");
  // With no refresh to do first, the query has begun by the time this returns.
  const searching = found(project, "apple", { "indexing.enabled": false });
  project.write("a", "an apple");
  expect(Bun.spawnSync([...cadetCommand, "index"], { cwd: project.root, env: project.env }).exitCode).toBe(0);
  expect(await searching).toEqual(["a"]);
});

test("indexing.indexLocation moves the index, which git and searches then pass over", async () => {
  using project = tempProject({ a: "apple" }, { git: true });
  const settings = { "indexing.indexLocation": ".cadet/index" };
  expect(await found(project, "apple sqlite", settings)).toEqual(["a"]);
  expect([project.exists(".cadet/index"), existsSync(indexPath(placeOf(project)))]).toEqual([true, false]);
  expect(project.git("status", "--porcelain")).toBe("");
});

test("indexing.refreshIntervalMinutes paces updates in the background", async () => {
  using project = tempProject({ a: "apple" });
  await found(project, "apple");
  const stop = keepIndexFresh(placeOf(project, { "indexing.refreshIntervalMinutes": 0.0005 }), { isSecret });
  try {
    for (const name of ["berry", "melon"]) {
      project.write(name, name);
      await until(async () => (await found(project, name, { "indexing.enabled": false })).length === 1);
    }
  } finally {
    stop();
  }
  expect(await refreshIndex(placeOf(project), { isSecret })).toMatchObject({ files: 3, updated: 0 });
});

test("an ASCII word is split on its bytes as the expression for other scripts would split it", async () => {
  const part = /[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+/g;
  const same = fc.property(fc.string({ unit: fc.constantFrom(..."ABSsied1_"), maxLength: 12 }), (word) => {
    const parts = (word.match(part) ?? []).map(wholeTerm);
    expect(termsOf(word)).toEqual([2, 3].includes(parts.length) ? [...parts, wholeTerm(word)] : parts);
  });
  await fc.assert(same, { seed: 11, numRuns: 5000 });
});

test("an index of the first format is replaced, and a very long name or a UTF-16 file does not spoil the new one", async () => {
  const long = "name".repeat(100);
  const wide = Buffer.from("\ufeffwide words", "utf16le");
  using project = tempProject({ "a.py": `def ${long}():\ndef ${"表".repeat(99)}():\ndef short():\n`, "b.txt": wide });
  const first = indexPath(placeOf(project)).replace(/v\d+\.sqlite$/, "v1.sqlite");
  project.write(first, "old");
  for (const words of [long, "表表", "short"]) expect(await found(project, words)).toEqual(["a.py"]);
  expect([await found(project, "wide"), existsSync(first)]).toEqual([["b.txt"], false]);
});

test("the quick test for tokens passes every word that the full one would keep out of the index", async () => {
  const words = fc.string({ unit: fc.constantFrom(..."aqzBQZ059_"), minLength: 14, maxLength: 24 });
  const covered = fc.property(words, (word) => !looksLikeToken(word) || mayBeToken(Buffer.from(word), 0, word.length));
  await fc.assert(covered, { seed: 12, numRuns: 5000 });
});
