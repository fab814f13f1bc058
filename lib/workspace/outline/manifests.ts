/* What a project's manifests say about how it is built and tested. They are only read: no program is started. */

import { shorten } from "../../support/cut.ts";
import { isRecord, parseObject } from "../../support/json.ts";
import { someOf } from "../../support/text.ts";

/** The folder that is described. */
export interface ManifestFolder {
  names: string[];
  /** Whether a file is in this folder or at the top of the project, where a workspace keeps its lock file. */
  has(name: string): boolean;
  /** Empty when the file is missing or may not be read. */
  read(name: string): string;
}

/** Lock files, and the package manager that writes each. */
type Managers = Record<string, string>;

const managerIn = (folder: ManifestFolder, managers: Managers) =>
  Object.entries(managers).find(([file]) => folder.has(file))?.[1];

const nodeManagers: Managers = {
  "pnpm-lock.yaml": "pnpm",
  "yarn.lock": "yarn",
  "bun.lock": "bun",
  "bun.lockb": "bun",
  "package-lock.json": "npm",
};

const pythonManagers: Managers = {
  "uv.lock": "uv",
  "poetry.lock": "poetry",
  "pdm.lock": "pdm",
  "Pipfile.lock": "pipenv",
};

/** The names that check or build come first, since only a few are listed. */
function someTasks(names: string[]): string {
  const isUsual = (name: string) => /^(tests?|check|lint|typecheck|build|fmt|format|all)$/.test(name);
  const sorted = [...new Set(names)].sort((a, b) => Number(isUsual(b)) - Number(isUsual(a)));
  return someOf(
    sorted.map((name) => shorten(name, 30)),
    8,
  );
}

function node(folder: ManifestFolder): string {
  const { packageManager, scripts } = parseObject(folder.read("package.json")) ?? {};
  const manager = /^(npm|pnpm|yarn|bun)@/.exec(String(packageManager))?.[1] ?? managerIn(folder, nodeManagers) ?? "npm";
  const { test, ...others } = isRecord(scripts) ? scripts : {};
  const hasTest = typeof test === "string" && !test.includes("no test specified");
  // `bun test` is Bun's own runner, not the script.
  const command = manager === "bun" ? "bun run test" : `${manager} test`;
  const parts = [
    manager,
    hasTest && `test with \`${command}\` (${shorten(test, 100)})`,
    Object.keys(others).length > 0 && `scripts: ${someTasks(Object.keys(others))}`,
  ];
  return parts.filter(Boolean).join("; ");
}

function python(folder: ManifestFolder): string {
  const settings = ["pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "requirements.txt", "requirements-dev.txt"];
  const usesPytest =
    ["pytest.ini", "conftest.py"].some(folder.has) || settings.some((name) => folder.read(name).includes("pytest"));
  const manager = managerIn(folder, pythonManagers);
  const environment = [".venv", "venv"].find((name) => folder.names.includes(name));
  const interpreter = manager ? `${manager} run python` : environment ? `${environment}/bin/python` : "python3";
  const runner = usesPytest ? "-m pytest" : folder.names.includes("manage.py") ? "manage.py test" : undefined;
  return (manager ?? "pip") + (runner ? `; test with \`${interpreter} ${runner}\`` : "");
}

function targets(folder: ManifestFolder, file: string, rule: RegExp): string {
  const names = [...folder.read(file).matchAll(rule)].map(([, name = ""]) => name);
  return names.length > 0 ? `targets: ${someTasks(names)}` : "";
}

const testWith = (command: string) => `test with \`${command}\``;
const wrapped = (folder: ManifestFolder, wrapper: string, tool: string) =>
  folder.names.includes(wrapper) ? `./${wrapper}` : tool;

/** The first file that matches names the line. */
const manifests: [RegExp, (folder: ManifestFolder, file: string) => string][] = [
  [/^package\.json$/, node],
  [/^deno\.jsonc?$/, () => testWith("deno test")],
  [/^(pyproject\.toml|setup\.py|requirements\.txt|Pipfile|pytest\.ini)$/, python],
  [/^Cargo\.toml$/, () => testWith("cargo test")],
  [/^go\.mod$/, () => testWith("go test ./...")],
  [/^pom\.xml$/, (folder) => testWith(`${wrapped(folder, "mvnw", "mvn")} test`)],
  [/^(build|settings)\.gradle(\.kts)?$/, (folder) => testWith(`${wrapped(folder, "gradlew", "gradle")} test`)],
  [/\.(slnx?|csproj|fsproj)$/, () => testWith("dotnet test")],
  [/^Gemfile$/, (folder) => `bundler${folder.has(".rspec") ? `; ${testWith("bundle exec rspec")}` : ""}`],
  [/^phpunit\.xml(\.dist)?$/, () => testWith("vendor/bin/phpunit")],
  [/^mix\.exs$/, () => testWith("mix test")],
  [/^Package\.swift$/, () => testWith("swift test")],
  [/^build\.zig$/, (folder, file) => (folder.read(file).includes('"test"') ? testWith("zig build test") : "")],
  [
    /^CMakeLists\.txt$/,
    (folder, file) => (/enable_testing|\bCTest\b/.test(folder.read(file)) ? "tests run under ctest" : ""),
  ],
  [/^(GNUm|[Mm])akefile$/, (folder, file) => targets(folder, file, /^([a-z][\w-]*) *:(?![:=]*=)/gm)],
  [/^[Jj]ustfile$/, (folder, file) => targets(folder, file, /^@?([a-z][\w-]*)(?: [^:\n]*)?:(?!=)/gm)],
];

/** A line for each kind of manifest in the folder, such as "Cargo.toml: test with `cargo test`". */
export function describeManifests(folder: ManifestFolder): string[] {
  return manifests.flatMap(([pattern, describe]) => {
    const file = folder.names.find((name) => pattern.test(name));
    const description = file && describe(folder, file);
    return description ? `${file}: ${description}` : [];
  });
}
