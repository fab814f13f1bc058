import type { Context } from "../../lib/dispatch/context.ts";
import { isCredentialFile } from "../../lib/security/credential-files.ts";
import type { RefreshOptions } from "../../lib/workspace/index/refresh.ts";

export function indexingOptions({ signal, emit }: Context): RefreshOptions {
  return {
    isSecret: isCredentialFile,
    signal,
    onProgress: (done, total) => emit({ type: "progress", label: "Indexing", done, total }),
  };
}
