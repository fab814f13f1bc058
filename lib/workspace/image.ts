import { readFileSync } from "node:fs";
import { CadetError, describeError } from "../support/errors.ts";
import { formatBytes } from "../support/text.ts";
import { regularFileSize } from "./text-file.ts";
import { displayPath, type Workspace } from "./workspace.ts";

/** Anthropic's limit for a request that holds many images. */
const maxSide = 2000;
/** Under Bedrock's 3.75 MB, which is 5 MB as base64, the lowest of the providers' limits. */
const maxSentBytes = 3_500_000;
const maxFileBytes = 64 * 1024 * 1024;
const maxPixels = 128_000_000;

export interface LoadedImage {
  image: { mediaType: string; data: string };
  /** Of the original. */
  width: number;
  height: number;
}

export const isImagePath = (path: string): boolean => /\.(png|jpe?g|gif|webp|bmp)$/i.test(path);

/** An image in a format and size that every provider takes. The format comes from the bytes, not from the name. */
export async function fitImage(bytes: Uint8Array, name: string): Promise<LoadedImage> {
  const open = () => new Bun.Image(bytes, { maxPixels });
  const scaled = () => open().resize(maxSide, maxSide, { fit: "inside", withoutEnlargement: true });
  try {
    const { width, height, format } = await open().metadata();
    // Encoding it again, even at the same size, proves that it decodes: a damaged image fails every later request.
    let type = format === "jpeg" ? "jpeg" : "png";
    let sent = await (type === "jpeg" ? scaled().jpeg({ quality: 90 }) : scaled().png()).buffer();
    for (const quality of [80, 40]) {
      if (sent.length > maxSentBytes) [type, sent] = ["jpeg", await scaled().jpeg({ quality }).buffer()];
    }
    return { image: { mediaType: `image/${type}`, data: sent.toString("base64") }, width, height };
  } catch (error) {
    throw new CadetError(`${name} cannot be read as an image (${describeError(error)}). Save it again as PNG or JPEG.`);
  }
}

export async function loadImage(workspace: Workspace, path: string): Promise<LoadedImage> {
  const name = displayPath(workspace, path);
  const size = regularFileSize(workspace, path) ?? 0;
  if (size > maxFileBytes) {
    throw new CadetError(`${name} is ${formatBytes(size)}. Scale it down to under ${formatBytes(maxFileBytes)}.`);
  }
  return fitImage(readFileSync(path), name);
}
