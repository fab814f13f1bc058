// Programs that connect to a host. One that is seen to reach only this machine is an ordinary command.

import { type Arg, type Call, listOf } from "./findings.ts";
import { hasOption, parseOptions, valuesOf } from "./options.ts";

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|0\.0\.0\.0|::1|\[::1\])$/i.test(host);
}

const hostOf = ({ text, known }: Arg): string => (known ? text.replace(/^\w+:\/\//, "").replace(/^[^@]*@/, "") : "");

/** Options that send ssh on to another host, or that make a name stand for one, are not among these. */
const sshOptions = "-46AaCfNnqTtVvxrBp -ilmoPcE=";
const harmlessSshSetting =
  /^(StrictHostKeyChecking|UserKnownHostsFile|BatchMode|ConnectTimeout|LogLevel|Port|User|Identit\w+|\w+Authentications?|ServerAlive\w+)[= ]/i;

function parseSsh(args: Arg[], spec: string, optionsFirst: boolean) {
  const parsed = parseOptions(args, spec, optionsFirst);
  const isPlain =
    !parsed.hasUnlistedOption && valuesOf(parsed, "-o").every(({ text }) => harmlessSshSetting.test(text));
  return { operands: parsed.operands, isPlain };
}

/** The words of the command that ssh would run on this machine. Undefined when it may reach another. */
export function localSshCommand({ args }: Call): Arg[] | undefined {
  const spec = `${sshOptions} -p=`;
  const { operands, isPlain } = parseSsh(args, spec, true);
  const [host, ...rest] = operands;
  // ssh reads options after the host too.
  const after = parseSsh(rest, spec, true);
  return host && isPlain && after.isPlain && isLoopback(hostOf(host)) ? after.operands : undefined;
}

function copiesLocally(operands: Arg[]): boolean {
  return operands.every((operand) => {
    const [, host] = /^(\[[^\]]*\]|[^/:]+):/.exec(hostOf(operand)) ?? [];
    return operand.known && (host === undefined || isLoopback(host));
  });
}

function netcatStaysLocal({ args }: Call): boolean {
  const parsed = parseOptions(args, "-46CdDklnNuUvz -ipqsw= --listen --keep-open --udp --send-only --recv-only");
  const [host] = parsed.operands;
  return !parsed.hasUnlistedOption && (hasOption(parsed, "-l --listen -U") || isLoopback(host ? hostOf(host) : ""));
}

const localSocatAddress =
  /^(-(,|$)|(stdio|stdin|stdout|pty|pipe|readline|open|file|create|exec|system)\b|[a-z]+[46]?-(l|listen|recv|recvfrom):|unix-)/i;

function socatStaysLocal({ args }: Call): boolean {
  const addresses = parseOptions(args, "-tTb=").operands.flatMap((arg) => (arg.known ? arg.text.split("!!") : ""));
  return addresses.every((address) => {
    const [, host] = /^(?:tcp|udp|openssl|ssl)[46]?(?:-connect|-sendto)?:(\[[^\]]*\]|[^:]+):/i.exec(address) ?? [];
    return host === undefined ? localSocatAddress.test(address) : isLoopback(host);
  });
}

function staysLocal(call: Call): boolean {
  const { program, args } = call;
  if (["nc", "ncat", "netcat"].includes(program)) return netcatStaysLocal(call);
  if (program === "socat") return socatStaysLocal(call);
  if (program === "ssh") return localSshCommand(call) !== undefined;
  const { operands, isPlain } = parseSsh(args, sshOptions, false);
  if (program === "scp") return isPlain && copiesLocally(operands);
  const [host] = operands;
  return isPlain && host !== undefined && isLoopback(hostOf(host).replace(/:[^:]*$/, ""));
}

const clients = new Set(listOf("ssh scp sftp mosh telnet rsh rlogin ftp nc ncat netcat socat ssh-copy-id"));

/** Whether a command may act on another machine. `program` is the one that a launcher such as `npx` would start. */
export function reachesAnotherMachine(call: Call, program: string): boolean {
  if (program === "rsync") {
    const words = call.args.filter(({ text }) => !text.startsWith("-") && /^[^/]+:/.test(text));
    return !copiesLocally(words);
  }
  return clients.has(program) && (program !== call.program || !staysLocal(call));
}
