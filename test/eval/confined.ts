// confined.ts <folder> <program> [arguments]: runs a program that may write only in the folder, where Linux can see to it.
import { restrictThread } from "../../lib/process/landlock.ts";

const [folder, ...command] = process.argv.slice(2);
if (process.platform === "linux") restrictThread({ writable: [folder, "/dev"], unreadable: [], readable: [] });
// The signal goes to the whole group. The program has the last word.
process.on("SIGTERM", () => {});
process.exit(await Bun.spawn(command, { stdio: ["inherit", "inherit", "inherit"] }).exited);
