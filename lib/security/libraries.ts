// Where installed libraries and system headers live. A model may read them unasked, as it may the project.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { isWithin } from "../support/files.ts";
import { once } from "../support/scoped.ts";
import { realPath } from "../workspace/workspace.ts";

/** The parts of an installation prefix, such as `/usr/local`, that hold code. Its `etc` and `var` may hold passwords. */
const partsOfPrefix = ["include", "lib", "lib64", "libexec", "share", "bin", "sbin", "src"];

const systemPrefixes = ["/usr", "/usr/local", "/opt/homebrew", "/opt/local", "/home/linuxbrew/.linuxbrew"];

const systemFolders = [
  ...["/usr/local/go", "/nix/store", "/opt/homebrew/Cellar", "/usr/local/Cellar", "/Library/Frameworks"],
  ...["/Library/Developer/CommandLineTools", "/Library/Java/JavaVirtualMachines", "/Applications/Xcode.app"],
];

const condaNames = ["conda", "miniconda", "miniconda3", "anaconda3", "miniforge3", "mambaforge", "micromamba"];

/** Toolchains and downloaded packages. The logins that package managers keep beside them are left out. */
function userFolders(): string[] {
  const { env } = process;
  const at = (chosen: string | undefined, usual: string, ...parts: string[]) =>
    join(chosen || join(homedir(), usual), ...parts);
  const inHome = [
    ...[".local/lib", ".local/include", ".local/share/uv/python", ".local/share/uv/tools", ".local/share/pipx/venvs"],
    ...[".local/share/virtualenvs", ".local/share/mise/installs", ".local/share/gem/ruby", ".virtualenvs"],
    ...[".cache/pypoetry/virtualenvs", ".conda/envs", ".asdf/installs", ".rbenv/versions", ".rvm/gems", ".gem/ruby"],
    ...[".volta/tools", ".sdkman/candidates", ".m2/repository", ".nuget/packages", ".pub-cache/hosted"],
  ];
  return [
    ...inHome.map((folder) => join(homedir(), folder)),
    at(env.CARGO_HOME, ".cargo", "registry"),
    at(env.CARGO_HOME, ".cargo", "git/checkouts"),
    at(env.RUSTUP_HOME, ".rustup", "toolchains"),
    env.GOMODCACHE || at(env.GOPATH, "go", "pkg/mod"),
    at(env.PYENV_ROOT, ".pyenv", "versions"),
    at(env.NVM_DIR, ".nvm", "versions"),
    at(env.BUN_INSTALL, ".bun", "install"),
    at(env.GRADLE_USER_HOME, ".gradle", "caches/modules-2"),
  ];
}

/** The prefixes of the system, of Conda, of the active Python environment and of each `bin` on the PATH. */
function prefixes(): string[] {
  const { PATH = "", VIRTUAL_ENV, CONDA_PREFIX, JAVA_HOME, GOROOT } = process.env;
  const onPath = PATH.split(delimiter).flatMap((folder) => (basename(folder) === "bin" ? dirname(folder) : []));
  // `~/bin` and `~/.local/bin` do not make `~/src` or `~/.local/share` a library.
  const isPersonal = (prefix: string) => isWithin(prefix, homedir()) || prefix === join(homedir(), ".local");
  const active = [VIRTUAL_ENV, CONDA_PREFIX, JAVA_HOME, GOROOT].flatMap((prefix) => prefix || []);
  // Another project's `bin` may be on the PATH, and its `src` is no library. A toolchain has headers.
  const toolchains = onPath.filter((prefix) => existsSync(join(prefix, "include")));
  return [...systemPrefixes, ...[...active, ...toolchains].filter((prefix) => !isPersonal(prefix))];
}

/** The real paths of the folders of installed libraries and system headers that exist on this machine. */
const libraryFolders = once((): string[] => {
  const condas = ["/opt", homedir()].flatMap((parent) => condaNames.map((name) => join(parent, name)));
  const folders = [
    ...systemFolders,
    ...userFolders(),
    ...condas
      .filter(existsSync)
      .flatMap((conda) => ["envs", "pkgs", ...partsOfPrefix].map((part) => join(conda, part))),
    ...prefixes().flatMap((prefix) => partsOfPrefix.map((part) => join(prefix, part))),
  ];
  return [...new Set(folders.filter((folder) => isAbsolute(folder) && existsSync(folder)).map(realPath))];
});

/** Package managers' own folders, wherever an environment was made. Tools keep the user's data in `.cache`. */
const packageFolder = /[\\/](site-packages|dist-packages|node_modules)([\\/](?!\.cache)|$)/;

/** Whether a real path belongs to an installed program or library. */
export function isInstalled(path: string): boolean {
  return packageFolder.test(path) || libraryFolders().some((folder) => isWithin(folder, path));
}
