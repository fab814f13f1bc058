import type { Runtime } from "../runtime/context.ts";
import { defineService } from "../runtime/services.ts";
import { keepIndexFresh } from "../workspace/index/refresh.ts";
import { indexSecrecy } from "./indexing.ts";

/** Keeps the search index fresh in the background, until the runtime closes. */
export const startIndexRefresh = defineService(
  "indexRefresh",
  (runtime: Runtime) => keepIndexFresh(runtime, indexSecrecy(runtime)),
  (stop) => stop(),
);
