/** Starts a `*.thread.ts` file, named from the top of the source tree. The build embeds every such file. */
export function startThread(file: string): Worker {
  return new Worker(Bun.isStandaloneExecutable ? `./${file}` : new URL(`../../${file}`, import.meta.url).href);
}
