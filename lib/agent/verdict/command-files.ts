// The files that say what a project's test runners and linters do.

/** For the programs that a check may name, the files that say what they run. */
const definitions: [program: RegExp, files: RegExp][] = [
  [
    /\b(npm|npx|pnpm|yarn|bunx?|deno|jest|vitest|mocha|playwright)\b/,
    /^(package\.json|bunfig\.toml|deno\.jsonc?|\.mocharc.*|(jest|vitest|vite|playwright)\.config\..*)$/,
  ],
  [
    /\b(pytest|tox|nox|hatch|poetry|uv|coverage)\b/,
    /^(conftest\.py|noxfile\.py|pytest\.ini|tox\.ini|setup\.cfg|pyproject\.toml|\.coveragerc)$/,
  ],
  [/\b(make|ctest|cmake)\b/, /^((GNU)?[Mm]akefile|.*\.mk|CMakeLists\.txt)$/],
  [/\b(just|task|rake|rspec)\b/, /^([Jj]ustfile|Taskfile\.ya?ml|Rakefile|\.rspec)$/],
  [/\bcargo\b/, /^(Cargo|\.?clippy|\.?rustfmt)\.toml$/],
  [/\b(mvnw?|gradlew?)\b/, /^(pom\.xml|build\.gradle(\.kts)?)$/],
  [/\b(composer|phpunit)\b/, /^(composer\.json|phpunit\.xml(\.dist)?)$/],
  [/\btsc\b/, /^tsconfig.*\.json$/],
  [/\b(ruff|mypy|flake8|pylint|pyright|black)\b/, /^(pyproject\.toml|setup\.cfg|tox\.ini)$/],
];

/** The settings of a linter are named after it, as in `.eslintignore` or `pyrightconfig.json`. */
const linterSettings =
  /^\.?(eslint|prettier|stylelint|biome|ruff|mypy|flake8|pylint|pyright|golangci|rubocop|shellcheck|pre-commit)((rc|ignore|[.-]?config)(\.\w+)?|\.(jsonc?|toml|ini|ya?ml))?$/;

export function definesCommand(name: string, commands: string): boolean {
  const [, linter] = linterSettings.exec(name) ?? [];
  if (linter) return commands.includes(linter);
  return definitions.some(([program, files]) => files.test(name) && program.test(commands));
}

const pickedUpUnasked =
  /^(conftest\.py|pytest\.ini|\.coveragerc|GNUmakefile|bunfig\.toml|\.mocharc.*|\.rspec|(jest|vitest)\.config\..*)$/;
const choosesTests = /^\s*(addopts|testpaths|norecursedirs)\s*=/m;

/** Whether a new file that defines a command can switch existing tests off. A project's first manifest does not. */
export const overridesDefaults = (name: string, text: string): boolean =>
  pickedUpUnasked.test(name) || linterSettings.test(name) || choosesTests.test(text);

/** Where a command such as `npm test` may name the script that does the judging. */
export const commandFiles = [
  "package.json",
  "Makefile",
  "makefile",
  "justfile",
  "Taskfile.yml",
  "tox.ini",
  "composer.json",
];
