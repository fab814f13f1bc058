import { CadetError } from "../../support/errors.ts";
import type { Credential, OnSecret } from "../accounts/credential.ts";
import { isCredentialName } from "../http.ts";
import { ProviderError } from "../model.ts";
import { type Connection, hasKeyInHeaders, onLoopback, usesEntra } from "./connection.ts";
import { variablesOf } from "./table.ts";

/** A key as typed or piped, without the white space around it. The error never repeats the key. */
export function cleanKey(text: string, source = "The key"): string {
  const key = text.trim();
  if (/^[!-~]{1,8192}$/.test(key)) return key;
  const flaw = key ? "is not one word of plain ASCII" : "is empty";
  throw new CadetError(`${source} ${flaw}. Copy just the key again from the provider.`);
}

/** The user's own headers, with their variables filled in. No error repeats a value. */
function ownHeaders({ connector, headers }: Connection, onSecret: OnSecret): Record<string, string> {
  const entries = Object.entries(headers).map(([name, written]) => {
    const invalid = (flaw: string) =>
      new CadetError(`The header "${name}" for ${connector.name} ${flaw}. Correct it in ai.providerHeaders.`);
    const value = written.replace(/^(\w+ )?\$\{?([A-Z_][A-Z\d_]*)\}?$/, (_, scheme = "", variable) => {
      if (!process.env[variable]) throw invalid(`needs ${variable}, which is not set`);
      return scheme + process.env[variable].trim();
    });
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name) || !/^[ -~]*$/.test(value)) throw invalid("is not one line of plain ASCII");
    if (isCredentialName(name)) onSecret(value.replace(/^\w+ /, ""));
    return [name.toLowerCase(), value];
  });
  return Object.fromEntries(entries);
}

/** Rejects, naming the next step, when the provider needs a credential and has none. */
export async function credentialFor(connection: Connection, onSecret: OnSecret): Promise<Credential> {
  const own = ownHeaders(connection, onSecret);
  const credential = await providerCredential(connection, onSecret);
  return {
    ...credential,
    async requestAuth(renew) {
      const auth = await credential.requestAuth(renew);
      return { ...auth, headers: { ...auth.headers, ...own } };
    },
  };
}

async function providerCredential(connection: Connection, onSecret: OnSecret): Promise<Credential> {
  const { connector, key } = connection;
  const { id, name, auth, keyHeader = "authorization" } = connector;
  if (auth === "copilot") return (await import("../accounts/copilot.ts")).copilotCredential(connection, onSecret);
  if (auth === "chatgpt") return (await import("../accounts/chatgpt.ts")).chatGptCredential(connection, onSecret);
  if (usesEntra(connection)) return (await import("../accounts/azure.ts")).entraCredential(onSecret);
  const value = key && cleanKey(key.value, `The key for ${name} (${key.source})`);
  if (value) onSecret(value);
  if (auth === "google") return (await import("../accounts/google.ts")).googleCredential(connection, value, onSecret);
  if (key && value) {
    const header = key.isToken ? "authorization" : keyHeader;
    const headers = { [header]: header.endsWith("authorization") ? `Bearer ${value}` : value };
    const credentialHint = `Check the key (${key.source}), or save another with \`cadet login ${id}\`.`;
    return { key: value, requestAuth: () => ({ headers }), credentialHint };
  }
  if (auth === "aws") return (await import("../accounts/aws.ts")).awsCredential(connection, onSecret);
  const variable = variablesOf(connector)[0];
  const credentialHint = `${variable ? `Set ${variable}, or run` : "Run"} \`cadet login ${id}\`.`;
  if (auth === "none" || onLoopback(connection) || hasKeyInHeaders(connection))
    return { requestAuth: () => ({ headers: {} }), credentialHint };
  const entra = auth === "azure" ? " For Entra ID, run `cadet config ai.providerOptions.azure.auth entra`." : "";
  throw new ProviderError(`${name} needs a key.`, "refused", credentialHint + entra);
}
