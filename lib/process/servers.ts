// Tells which of the machine's servers a program used, from Linux's tables of sockets.

import { readTextIfPresent } from "../support/files.ts";

const listening = "0A";
/** A closed connection stays in the table for a minute. */
const lookEveryMs = 20_000;

export const canSeeServers = process.platform === "linux";

interface TcpSocket {
  port: string;
  remotePort: string;
  state: string;
}

function tcpSockets(): TcpSocket[] {
  const tables = ["tcp", "tcp6"].map((name) => readTextIfPresent(`/proc/net/${name}`)).join("");
  const rows = tables.matchAll(/^ *\d+: \w+:(\w+) \w+:(\w+) (\w+)/gm);
  return Array.from(rows, ([, port = "", remotePort = "", state = ""]) => ({ port, remotePort, state }));
}

function listeningPorts(sockets: TcpSocket[]): string[] {
  return sockets.filter(({ state }) => state === listening).map(({ port }) => port);
}

/** The names of the Unix sockets that accept connections. */
function listeningNames(): string[] {
  const rows = readTextIfPresent("/proc/net/unix")?.matchAll(/ 00010000 \w+ \w+ +\d+ (.+)$/gm) ?? [];
  return Array.from(rows, ([, name = ""]) => name);
}

/**
 * Gives a function that ends the watch, and lists the servers that got a connection during it and are still there. One
 * may have come up only after its start. A connection to a Unix socket leaves no trace, so all of those are listed.
 */
export function watchServers(): () => string[] {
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
    return [...listeningPorts(atEnd).filter((port) => usedPorts.has(port)), ...listeningNames()];
  };
}

export function hasAnyStopped(servers: string[]): boolean {
  const running = new Set([...listeningPorts(tcpSockets()), ...listeningNames()]);
  return servers.some((server) => !running.has(server));
}
