import { chmodSync } from "node:fs";

/** The environment for a browser that follows the sign-in page's redirects, as one that is logged in would. */
export function withBrowser(project) {
  project.write(
    "browser",
    `#!/bin/sh\nexec '${process.execPath}' -e 'await fetch(process.argv[1], {proxy: false})' "$1"`,
  );
  chmodSync(project.path("browser"), 0o755);
  return { BROWSER: project.path("browser") };
}
