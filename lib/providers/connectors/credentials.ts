import { CadetError } from "../../support/errors.ts";
import type { Credential, OnSecret } from "../accounts/credential.ts";
import { ProviderError } from "../model.ts";
import { type Connection, onLoopback } from "./connection.ts";
import { variablesOf } from "./table.ts";

/** A key as typed or piped, without the white space around it. The error never repeats the key. */
export function cleanKey(text: string, source = "The key"): string {
  const key = text.trim();
  if (/^[!-~]{1,8192}$/.test(key)) return key;
  const flaw = key ? "is not one word of plain ASCII" : "is empty";
  throw new CadetError(`${source} ${flaw}. Copy just the key again from the provider.`);
}

/** Rejects, naming the next step, when the provider needs a credential and has none. */
export async function credentialFor(connection: Connection, onSecret: OnSecret): Promise<Credential> {
  const { connector, key } = connection;
  const { id, name, auth, keyHeader = "authorization" } = connector;
  if (auth === "copilot") return (await import("../accounts/copilot.ts")).copilotCredential(connection, onSecret);
  if (auth === "chatgpt") return (await import("../accounts/chatgpt.ts")).chatGptCredential(connection, onSecret);
  if (key) {
    const value = cleanKey(key.value, `The key for ${name} (${key.source})`);
    onSecret(value);
    const headers = { [keyHeader]: keyHeader.endsWith("authorization") ? `Bearer ${value}` : value };
    const credentialHint = `Check the key (${key.source}), or save another with \`cadet login ${id}\`.`;
    return { requestAuth: () => ({ headers }), credentialHint };
  }
  if (auth === "aws") return (await import("../accounts/aws.ts")).awsCredential(connection, onSecret);
  const variable = variablesOf(connector)[0];
  const credentialHint = `${variable ? `Set ${variable}, or run` : "Run"} \`cadet login ${id}\`.`;
  if (auth === "none" || onLoopback(connection)) return { requestAuth: () => ({ headers: {} }), credentialHint };
  throw new ProviderError(`${name} needs a key. ${credentialHint}`, "refused");
}
