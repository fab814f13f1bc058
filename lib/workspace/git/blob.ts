/** The id that git gives this content. */
export function blobHash(bytes: Uint8Array, algorithm: "sha1" | "sha256" = "sha1"): string {
  return new Bun.CryptoHasher(algorithm).update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
}
