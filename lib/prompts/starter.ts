import { existsSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { readTextIfPresent } from "../support/files.ts";
import { isRecord, parseObject } from "../support/json.ts";
import { displacedByOwn } from "./instructions.ts";

const lockfiles = { "bun.lock": "bun", "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn" };

const commandsByFile = {
  "Cargo.toml": ["cargo build", "cargo test"],
  "go.mod": ["go build ./...", "go test ./..."],
  "pom.xml": ["mvn verify"],
  gradlew: ["./gradlew build"],
  "pytest.ini": ["pytest"],
};

const usualTasks = ["build", "test", "lint", "typecheck", "check"];

/** A first CADET.md. It states only what the project's files show, since a model will believe it. */
export function starterInstructions(root: string): string {
  const has = (name: string) => existsSync(join(root, name));
  const text = (name: string) => readTextIfPresent(join(root, name)) ?? "";
  const runner = Object.entries(lockfiles).find(([name]) => has(name))?.[1] ?? "npm";
  const scripts = parseObject(text("package.json"))?.scripts;
  const commands = [
    ...usualTasks.filter((task) => isRecord(scripts) && task in scripts).map((task) => `${runner} run ${task}`),
    ...usualTasks.filter((task) => `\n${text("Makefile")}`.includes(`\n${task}:`)).map((task) => `make ${task}`),
    ...Object.entries(commandsByFile).flatMap(([name, known]) => (has(name) ? known : [])),
    ...(text("pyproject.toml").includes("[tool.pytest") && !has("pytest.ini") ? ["pytest"] : []),
  ];
  const sections = [
    `# ${basename(root)}`,
    ...displacedByOwn(root).map((path) => `@${relative(root, path)}`),
    "## Commands",
    commands.map((command) => `- \`${command}\``).join("\n"),
    "## Conventions",
  ];
  return `${sections.filter(Boolean).join("\n\n")}\n`;
}
