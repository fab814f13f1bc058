import { once } from "../../support/scoped.ts";

/** Loading git takes milliseconds that most runs need not spend, and its callers here cannot await an import. */
export const repository = once((): typeof import("./repository.ts") => require("./repository.ts"));
