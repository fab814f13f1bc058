import { availableParallelism } from "node:os";

/** Options for a run of the whole suite. Tests spend much of their time waiting, so there are more processes than cores. */
export const suiteOptions = [`--parallel=${availableParallelism() + 1}`, "--timeout=120000", "--only-failures"];
