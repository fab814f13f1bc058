import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { existsSync, linkSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { CadetError } from "../../support/errors.ts";
import { uniqueId, writeAtomic } from "../../support/files.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/*
 * Undo must give back a file's very bytes, and an ordinary file may repeat a secret. Stored content is therefore
 * encrypted, under a key kept apart from the projects' state, so that a copy or a search of that state shows none.
 */

const [cipherName, keyBytes, nonceBytes] = ["aes-256-ctr", 32, 16] as const;

const keys = new Map<string, Buffer>();

function loadKey(home: string): Buffer {
  const path = join(home, "checkpoints.key");
  if (!existsSync(path)) {
    const draft = `${path}.${uniqueId()}`;
    writeAtomic(draft, randomBytes(keyBytes));
    try {
      // Unlike a rename, this cannot replace the key that another process has just begun to use.
      linkSync(draft, path);
    } catch {
      if (!existsSync(path)) writeAtomic(path, readFileSync(draft));
    } finally {
      rmSync(draft);
    }
  }
  const key = readFileSync(path);
  if (key.length !== keyBytes) throw new CadetError(`${path} is damaged. Remove it, and older checkpoints are lost.`);
  return key;
}

/** The key, which is made on first use. It throws if the key is damaged. */
export const keyOf = ({ home }: Pick<Workspace, "home">): Buffer => keys.getOrInsertComputed(home, loadKey);

export function seal(workspace: Pick<Workspace, "home">, bytes: Uint8Array): Buffer {
  const nonce = randomBytes(nonceBytes);
  const packed = Bun.zstdCompressSync(bytes, { level: 1 });
  return Buffer.concat([nonce, createCipheriv(cipherName, keyOf(workspace), nonce).update(packed)]);
}

/** It does not prove that the content is whole. The hash in its version does. */
export function unseal(workspace: Pick<Workspace, "home">, sealed: Buffer): Buffer {
  const decipher = createDecipheriv(cipherName, keyOf(workspace), sealed.subarray(0, nonceBytes));
  return Bun.zstdDecompressSync(decipher.update(sealed.subarray(nonceBytes)));
}
