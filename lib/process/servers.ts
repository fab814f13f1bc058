// Tells which of the machine's servers a program used, from Linux's tables of sockets.

import { pathsInFolder, readTextIfPresent } from "../support/files.ts";
import { detachedPrograms, isLiveGroup } from "./groups.ts";
import { targetOfLink } from "./intercept/links.ts";
import { libc } from "./libc.ts";
import { processIds } from "./process-ids.ts";

const listening = "0A";
/** A closed connection stays in the table for a minute. */
const lookEveryMs = 20_000;

export const canSeeServers = process.platform === "linux";

interface TcpSocket {
  port: string;
  remotePort: string;
  state: string;
  inode: string;
}

/** A socket that accepts connections. Its address is a TCP port, or a Unix socket's name. */
interface ListeningSocket {
  address: string;
  inode: string;
}

function tcpSockets(): TcpSocket[] {
  const tables = ["tcp", "tcp6"].map((name) => readTextIfPresent(`/proc/net/${name}`)).join("");
  const rows = tables.matchAll(/^ *\d+: \w+:(\w+) \w+:(\w+) (\w+)(?: +\S+){5} +(\d+)/gm);
  return Array.from(rows, ([, port = "", remotePort = "", state = "", inode = ""]) => ({
    port,
    remotePort,
    state,
    inode,
  }));
}

function tcpServers(sockets: TcpSocket[]): ListeningSocket[] {
  return sockets.filter(({ state }) => state === listening).map(({ port, inode }) => ({ address: port, inode }));
}

function unixServers(): ListeningSocket[] {
  const rows = readTextIfPresent("/proc/net/unix")?.matchAll(/ 00010000 \w+ \w+ +(\d+) (.+)$/gm) ?? [];
  return Array.from(rows, ([, inode = "", address = ""]) => ({ address, inode }));
}

/** What the programs that cadet started have open. A socket is shown as `socket:[inode]`. */
function openInOwnPrograms(): Set<string | undefined> {
  const own = [...processIds().filter((pid) => isLiveGroup(libc().getsid(pid))), ...detachedPrograms()];
  return new Set(own.flatMap((pid) => pathsInFolder(`/proc/${pid}/fd`) ?? []).map(targetOfLink));
}

/**
 * Gives a function that ends the watch, and lists the servers that got a connection during it and are still there. One
 * may have come up only after its start. A connection to a Unix socket leaves no trace, so all of those are listed.
 * With `onlyOwn`, they are those of the programs that cadet started.
 */
export function watchServers(onlyOwn: boolean): () => string[] {
  const connectionOf = ({ port, remotePort }: TcpSocket) => `${port} ${remotePort}`;
  const known = new Set(tcpSockets().map(connectionOf));
  const usedPorts = new Set<string>();
  function noteConnections(sockets: TcpSocket[]): void {
    for (const socket of sockets) {
      if (socket.state === listening || known.has(connectionOf(socket))) continue;
      usedPorts.add(socket.port).add(socket.remotePort);
    }
  }
  const timer = setInterval(() => noteConnections(tcpSockets()), lookEveryMs).unref();
  return () => {
    clearInterval(timer);
    const atEnd = tcpSockets();
    noteConnections(atEnd);
    const used = [...tcpServers(atEnd).filter(({ address }) => usedPorts.has(address)), ...unixServers()];
    const open = onlyOwn ? openInOwnPrograms() : undefined;
    return used.filter(({ inode }) => !open || open.has(`socket:[${inode}]`)).map(({ address }) => address);
  };
}

export function hasAnyStopped(servers: string[]): boolean {
  const running = new Set([...tcpServers(tcpSockets()), ...unixServers()].map(({ address }) => address));
  return servers.some((server) => !running.has(server));
}
