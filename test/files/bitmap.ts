import { createHash } from "node:crypto";

/** A 24-bit BMP of fixed noise. The width must be a multiple of 4. */
export function bitmap(width, height) {
  const pixels = createHash("shake128", { outputLength: width * height * 3 }).digest();
  const header = Buffer.alloc(54);
  header.write("BM");
  const fields = { 2: 54 + pixels.length, 10: 54, 14: 40, 18: width, 22: height, 26: 1 + (24 << 16) };
  for (const [offset, value] of Object.entries(fields)) header.writeUInt32LE(value, Number(offset));
  return Buffer.concat([header, pixels]);
}
