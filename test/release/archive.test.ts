import { afterAll, describe, expect, test } from "bun:test";
import { chmodSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { pack } from "../../release/archive.ts";
import { thirdPartyLicenses } from "../../release/licenses.ts";
import { host, nameOf, targets } from "../../release/targets.ts";
import { sourceRoot, tempProject } from "../support/project.ts";
import { binaryUnderTest, expectToRunTask, run } from "./support.ts";

const binary = await binaryUnderTest();
afterAll(binary.remove);

/** A project, and a server for the archives that are packed into its `served` folder. */
function releaseSite() {
  const project = tempProject();
  const served = join(project.base, "served");
  const folder = join(project.home, ".local/bin");
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch({ url }) {
      const path = join(served, basename(url));
      return existsSync(path) ? new Response(Bun.file(path)) : new Response("Not found", { status: 404 });
    },
  });
  const program = (name, body) => {
    const path = project.path(`../tools/${name}`);
    project.write(path, `#!/bin/sh\n${body}\n`);
    chmodSync(path, 0o755);
    return path;
  };
  return {
    project,
    served,
    folder,
    program,
    /** Publishes a script in place of a target's binary. */
    publish: (target, body = `echo cadet ${nameOf(target)}`) =>
      pack(target, program("stand-in", body), "terms", served),
    install: (env = {}) =>
      run(["sh", join(sourceRoot, "install.sh")], {
        env: {
          ...project.env,
          PATH: `${project.path("../tools")}:${project.env.PATH}`,
          CADET_DOWNLOAD_URL: server.url.href,
          ...env,
        },
      }),
    [Symbol.dispose]() {
      server.stop(true);
      project[Symbol.dispose]();
    },
  };
}

test("the licences name each bundled package once, with its own text, beside Bun's and the catalog's", () => {
  const text = thirdPartyLicenses([
    "cmd/main.ts",
    "node_modules/citty/dist/index.mjs",
    "node_modules/citty/dist/other.mjs",
    "node_modules\\@opentui\\core\\index.js",
  ]);
  expect(text.match(/^citty [\d.]+ \(MIT\)$/gm)).toHaveLength(1);
  expect(text).toContain(readFileSync(join(sourceRoot, "node_modules/citty/LICENSE"), "utf8").trim());
  for (const part of ["@opentui/core ", "JavaScriptCore", "models.dev"]) expect(text).toContain(part);
  expect(text).not.toContain("fast-check");
});

test("an archive holds the binary and the licences, and has a checksum in sha256sum's form", async () => {
  using site = releaseSite();
  const archive = await site.publish({ os: "win32", cpu: "x64" });
  const { stdout } = await run(["tar", "-tzf", archive]);
  expect(stdout.trim().split("\n").sort()).toEqual(
    ["", "LICENSE", "NOTICE", "THIRD-PARTY-LICENSES", "cadet.exe"].map((name) => `cadet-windows-x64/${name}`),
  );
  const digest = Bun.SHA256.hash(readFileSync(archive), "hex");
  expect(readFileSync(`${archive}.sha256`, "utf8")).toBe(`${digest}  cadet-windows-x64.tar.gz\n`);
});

describe("install.sh", () => {
  test("installs a cadet that runs a task", async () => {
    using site = releaseSite();
    await site.publish(host, `exec "${binary.path}" "$@"`);
    const { code, stdout } = await site.install();
    expect(code).toBe(0);
    expect(stdout).toMatch(/^Installed cadet \d.*\nAdd that folder to your PATH/);
    expect(readdirSync(site.folder)).toEqual(["cadet"]);
    await expectToRunTask([join(site.folder, "cadet")], site.project);
  });

  test.each([
    ["Linux", "x86_64", "ldd (GNU libc)", 0, "linux-x64"],
    ["Linux", "aarch64", "ldd (GNU libc)", 0, "linux-arm64"],
    ["Linux", "x86_64", "musl libc", 0, "linux-x64-musl"],
    ["Linux", "aarch64", "musl libc", 0, "linux-arm64-musl"],
    ["Darwin", "x86_64", "", 0, "darwin-x64"],
    ["Darwin", "x86_64", "", 1, "darwin-arm64"],
    ["Darwin", "arm64", "", 0, "darwin-arm64"],
  ])("on %s %s (%s, translated: %d) picks %s", async (system, cpu, libc, translated, name) => {
    using site = releaseSite();
    await site.publish(targets.find((target) => nameOf(target) === name));
    site.program("uname", `if [ "$1" = -s ]; then echo ${system}; else echo ${cpu}; fi`);
    site.program("ldd", `echo "${libc}" >&2; exit 1`);
    site.program("sysctl", `echo ${translated}`);
    const folder = site.project.path("my tools");
    expect((await site.install({ CADET_INSTALL_DIR: folder })).stdout).toStartWith(
      `Installed cadet ${name} in ${folder}.`,
    );
    expect(statSync(join(folder, "cadet")).mode & 0o100).toBe(0o100);
  });

  test.each(
    [
      ["does not match its checksum", async (site) => writeFileSync(await site.publish(host), "cut short")],
      ["does not run here", (site) => site.publish(host, "exit 1")],
      ["Could not download", () => {}],
      ["no cadet binary for the riscv64", (site) => site.program("uname", "echo riscv64")],
      ["Set CADET_DOWNLOAD_URL", () => {}, { CADET_DOWNLOAD_URL: "" }],
    ].map(([message, arrange, env = {}]) => ({ message, arrange, env })),
  )("keeps the installed version and says: $message", async ({ message, arrange, env }) => {
    using site = releaseSite();
    site.project.write(join(site.folder, "cadet"), "old");
    await arrange(site);
    expect(await site.install(env)).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining(message) });
    expect(readdirSync(site.folder)).toEqual(["cadet"]);
    expect(readFileSync(join(site.folder, "cadet"), "utf8")).toBe("old");
  });
});
