import { StreamableHTTPClientTransport, type Transport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { within } from "../../support/time.ts";

const exitGraceMs = 300;

/** A process and all that it started. A launcher such as npx may pass no signal on to the server itself. */
async function processTree(root: number): Promise<number[]> {
  const table = Bun.which("ps")
    ? await Bun.spawn(["ps", "-A", "-o", "pid=", "-o", "ppid="], { stderr: "ignore" }).stdout.text()
    : "";
  const children = Map.groupBy(table.matchAll(/(\d+) +(\d+)/g), ([, , parent]) => Number(parent));
  const tree = new Set([root]);
  for (const parent of tree) for (const [, child] of children.get(parent) ?? []) tree.add(Number(child));
  return [...tree];
}

/** A server gets a moment to leave by itself. The client alone would wait for seconds. */
export async function hangUp(transport: Transport): Promise<void> {
  const pid = transport instanceof StdioClientTransport ? transport.pid : null;
  if (transport instanceof StreamableHTTPClientTransport) {
    await within(exitGraceMs, transport.terminateSession()).catch(() => {});
  }
  const closed = transport.close().then(() => true);
  if ((await within(exitGraceMs, closed)) || !pid) return;
  const tree = await processTree(pid);
  for (const signal of ["SIGTERM", "SIGKILL"]) {
    for (const member of tree) {
      try {
        process.kill(member, signal);
      } catch {
        // It has ended already.
      }
    }
    if (await within(exitGraceMs, closed)) return;
  }
}
