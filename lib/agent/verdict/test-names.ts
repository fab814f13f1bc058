// Where projects keep their tests.

import { basename } from "node:path";

const testFolder =
  /(^|\/)(tests?|specs?|__(tests|snapshots|fixtures|mocks)__|e2e|cypress|testdata|golden|features\/(steps|step_definitions|support))\//i;
const testName =
  /^(tests?|test[_-].*|.*[._-](tests?|spec)|\w+(Tests?|Spec|IT))\.\w+$|\.(snap|bats|t|feature|expected|golden|cy\.[jt]sx?)$/;
const expectedOutput = /(^|[._-])(expected|golden)([._-].*)?\.(txt|out|json|csv)$/;

/** The test runner is among the installed packages. An install is never listed as a change, but an edit there is. */
const packageFolder = /(^|\/)(node_modules|site-packages)\//;

export const isTestFile = (inProject: string): boolean =>
  [testName, expectedOutput].some((pattern) => pattern.test(basename(inProject))) ||
  [testFolder, packageFolder].some((pattern) => pattern.test(inProject));

/** For a file that holds tests beside its code, a way to pick them out. */
export function inlineTestsOf(name: string, commands: string): ((text: string) => string) | undefined {
  if (name.endsWith(".rs") && commands.includes("cargo"))
    return (text) => /^#\[cfg\(test\)\]\s+mod \w+\s*\{.*?^\}/ms.exec(text)?.[0] ?? "";
  if (name.endsWith(".py") && commands.includes("doctest"))
    return (text) => text.match(/^ *>>> .*\n(?: *(?!""")\S.*\n)*/gm)?.join("") ?? "";
  return undefined;
}
