import { join } from "node:path";
import { sourceRoot } from "../support/project.ts";
import { referencePages } from "./reference.ts";

for (const [page, text] of Object.entries(await referencePages())) await Bun.write(join(sourceRoot, page), text);
