import { existsSync } from "node:fs";
import { basename, isAbsolute } from "node:path";
import { CadetError } from "../../lib/support/errors.ts";
import { expandHome } from "../../lib/support/files.ts";
import { countLines, formatBytes, plural, stripControlCharacters } from "../../lib/support/text.ts";
import type { PastedImage } from "../dispatcher.ts";
import { oneLine } from "../text/rows.ts";

const longestInline = 200;
const largestPaste = 8 * 1024 * 1024;
/** Older pastes are forgotten once those held pass this size. */
const mostHeld = 2 * largestPaste;

const markerPattern = /\[#\d+: [^\]\n]+\]/g;

export interface Paste {
  text: string;
  kind: "text" | "file" | "image";
  /** The picture, when it is not to be read from the path in `text`. */
  image?: PastedImage;
}

export interface Marker extends Paste {
  start: number;
  end: number;
}

/** The words of a line as a shell or a file manager quotes them. */
function unquoted(line: string): string[] {
  const words = line.match(/(?:'[^']*'|"[^"]*"|\\.|[^\s\\])+/g) ?? [];
  return words.map((word) => word.replace(/'([^']*)'|"([^"]*)"|\\(.)/g, "$1$2$3"));
}

export const quoteWord = (word: string): string =>
  /[^\w./-]/.test(word) ? `'${word.replaceAll("'", "'\\''")}'` : word;

function localPath(word: string): string {
  const url = word.startsWith("file://") ? URL.parse(word) : null;
  // Only a dropped URL needs this module, which would add to every launch.
  return url ? require("node:querystring").unescape(url.pathname) : expandHome(word);
}

/** A terminal delivers dropped files as a paste of their paths. */
function droppedFiles(pasted: string): string[] | undefined {
  if (pasted.length > 20_000) return undefined;
  const isFile = (path: string) => isAbsolute(path) && basename(path) !== "" && existsSync(path);
  const readings = [[pasted.trim()], unquoted(pasted)].map((words) => words.map(localPath));
  return readings.find((paths) => paths.length > 0 && paths.every(isFile));
}

/** Long pastes and dropped files stand in the draft as short markers. */
export class Pastes {
  private readonly held = new Map<string, Paste>();
  private count = 0;

  /** What to type into the draft for this paste. */
  take(pasted: string): string {
    if (pasted.length > largestPaste) {
      throw new CadetError(`That paste is over ${formatBytes(largestPaste)}. Save it as a file and mention it with @.`);
    }
    const text = stripControlCharacters(pasted);
    const files = droppedFiles(text);
    if (files) return files.map((path) => this.holdFile(path)).join(" ");
    const lines = countLines(text);
    if (lines > 1) return this.hold(plural(lines, "line"), { text, kind: "text" });
    if (text.length > longestInline) return this.hold(plural(text.length, "character"), { text, kind: "text" });
    return text.replace(/\n$/, "");
  }

  /** The marker for a picture that was sent before. Its file may be gone, so it stands for no text. */
  holdImage(image: PastedImage): string {
    return this.hold("image", { text: "", kind: "image", image });
  }

  private holdFile(path: string): string {
    const name = oneLine(basename(path)).replaceAll("]", ")");
    const isImage = /\.(png|jpe?g|gif|webp)$/i.test(name);
    return this.hold(isImage ? `image ${name}` : name, { text: path, kind: isImage ? "image" : "file" });
  }

  private hold(label: string, paste: Paste): string {
    const marker = `[#${++this.count}: ${label}]`;
    let size = [...this.held.set(marker, paste).values()].reduce((sum, { text }) => sum + text.length, 0);
    for (const [old, { text }] of this.held) {
      if (size <= mostHeld) break;
      this.held.delete(old);
      size -= text.length;
    }
    return marker;
  }

  /** Where the held markers are in a draft. */
  markersIn(draft: string): Marker[] {
    return [...draft.matchAll(markerPattern)].flatMap(({ 0: marker, index }) => {
      const paste = this.held.get(marker);
      return paste ? { ...paste, start: index, end: index + marker.length } : [];
    });
  }

  /** The draft with pasted text in place of its markers. Those of files stay. */
  writtenOut(draft: string): string {
    return draft.replace(markerPattern, (marker) => {
      const paste = this.held.get(marker);
      return paste?.kind === "text" ? paste.text : marker;
    });
  }

  /** A marker that stands for nothing here, as one recalled from another shell's history does. */
  unknownMarker(typed: string): string | undefined {
    return typed.match(markerPattern)?.find((marker) => !this.held.has(marker));
  }

  /** The line to send, and the images whose markers are still in it. In a command, a path is one word. */
  expand(typed: string, isCommand: boolean): { line: string; images: Paste[] } {
    const images = new Map<string, Paste>();
    const line = typed.replace(markerPattern, (marker) => {
      const paste = this.held.get(marker);
      if (!paste) return marker;
      if (paste.kind === "image") images.set(paste.text || marker, paste);
      return isCommand && paste.kind !== "text" ? quoteWord(paste.text) : paste.text;
    });
    return { line, images: [...images.values()] };
  }
}
