import { findConnector, providerKeyVariables } from "../providers/connectors/table.ts";
import type { Settings } from "../settings/schema.ts";
import { secretsOfVariable } from "./redaction/values.ts";

const awsCredential = /^AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN)$/;

/** An environment without the keys that pay for models, for a program that a model starts. */
export function withoutProviderKeys(env: Record<string, string>, settings: Settings): Record<string, string> {
  // Without these, AWS tools go on under some other profile. They are a provider's key only when it is Bedrock.
  const usesAws = findConnector(settings["ai.provider"])?.auth === "aws";
  const keys = providerKeyVariables.filter((name) => usesAws || !awsCredential.test(name));
  const hidden = [...keys, "CADET_AI_PROVIDERAPIKEYS"].filter((name) => !settings["security.passEnv"].includes(name));
  return Object.fromEntries(Object.entries(env).filter(([name]) => !hidden.includes(name)));
}

/** An environment with no secret in it, for a command that nobody approved. */
export function withoutSecretVariables(env: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(env).filter(([name, value]) => secretsOfVariable(name, value).length === 0));
}
