// The build replaces this module with one that embeds the target platform's ripgrep.
export { rgPath } from "@vscode/ripgrep";
