export interface Target {
  os: string;
  cpu: string;
  musl?: boolean;
}

/** What a release holds. The names are Node's, which the native packages use too. */
export const targets: Target[] = [
  { os: "linux", cpu: "x64" },
  { os: "linux", cpu: "arm64" },
  { os: "linux", cpu: "x64", musl: true },
  { os: "linux", cpu: "arm64", musl: true },
  { os: "darwin", cpu: "x64" },
  { os: "darwin", cpu: "arm64" },
  { os: "win32", cpu: "x64" },
];

const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } };

export const host: Target = {
  os: process.platform,
  cpu: process.arch,
  musl: process.platform === "linux" && !header.glibcVersionRuntime,
};

/** As Bun, the archives and install.sh spell it. */
export const nameOf = ({ os, cpu, musl }: Target) => `${os === "win32" ? "windows" : os}-${cpu}${musl ? "-musl" : ""}`;

export const executable = (name: string, { os }: Target) => (os === "win32" ? `${name}.exe` : name);
