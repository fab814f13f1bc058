import type { Context, Runtime } from "../runtime/context.ts";
import { isCredentialFile } from "../security/credential-files.ts";
import type { RefreshOptions } from "../workspace/index/refresh.ts";
import { mayShow } from "./files.ts";

/** What must stay out of the index: credential files, and the secrets that ordinary files repeat. */
export function indexSecrecy({ secrets }: Runtime): RefreshOptions {
  return {
    isSecret: isCredentialFile,
    async secretsNear(paths) {
      secrets.refresh({ paths, trees: [] });
      return secrets.known();
    },
  };
}

/** The options of a command that indexes or searches. A search finds only what its caller may see. */
export function indexingOptions(context: Context) {
  return {
    ...indexSecrecy(context.runtime),
    signal: context.signal,
    shows: (path: string) => mayShow(context, path),
    onProgress: (done: number, total: number) => context.emit({ type: "progress", label: "Indexing", done, total }),
  };
}
