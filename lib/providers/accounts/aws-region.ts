import { existsSync } from "node:fs";
import { expandHome } from "../../support/files.ts";

/** The region in an AWS profile. The SDK's reader is loaded only when there is a file to read. */
export async function profileRegion(profile: string | undefined): Promise<string | undefined> {
  const {
    AWS_PROFILE,
    AWS_CONFIG_FILE = "~/.aws/config",
    AWS_SHARED_CREDENTIALS_FILE = "~/.aws/credentials",
  } = process.env;
  if (![AWS_CONFIG_FILE, AWS_SHARED_CREDENTIALS_FILE].some((file) => existsSync(expandHome(file)))) return undefined;
  const { parseKnownFiles } = await import("@smithy/core/config");
  return (await parseKnownFiles({}))[profile || AWS_PROFILE || "default"]?.region;
}
