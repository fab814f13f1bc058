import { existsSync } from "node:fs";
import type { Settings } from "../../settings/schema.ts";
import { describeError } from "../../support/errors.ts";
import { expandHome } from "../../support/files.ts";
import { type Connection, hasKeyInHeaders, onLoopback, usesEntra } from "./connection.ts";

export interface AuthState {
  /** For people. It never holds a key. */
  text: string;
  ready: boolean;
}

const ready = (text: string): AuthState => ({ text, ready: true });
const notLoggedIn = { text: "not logged in", ready: false };

/** Where the AWS chain would look. It is not run, since it can start programs and call services. */
function awsSource({ options }: Connection): string | undefined {
  if (options.profile) return `AWS profile ${options.profile}`;
  const variables = [
    "AWS_PROFILE",
    "AWS_ACCESS_KEY_ID",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
  ];
  const variable = variables.find((name) => process.env[name]);
  if (variable) return `env ${variable}`;
  return ["~/.aws/credentials", "~/.aws/config"].find((file) => existsSync(expandHome(file)));
}

/** Where Google's library would look, short of the metadata server. */
function googleSource(): string | undefined {
  if (process.env.GOOGLE_APPLICATION_CREDENTIALS) return "env GOOGLE_APPLICATION_CREDENTIALS";
  return ["~/.config/gcloud/application_default_credentials.json"].find((file) => existsSync(expandHome(file)));
}

function credentialSource(connection: Connection): string | undefined {
  const { connector, key } = connection;
  if (usesEntra(connection)) return "Entra ID";
  if (key) return key.source;
  if (connector.auth === "aws") return awsSource(connection);
  if (connector.auth === "google") return googleSource();
  return hasKeyInHeaders(connection) ? "own header" : undefined;
}

async function readAuthState(connection: Connection): Promise<AuthState> {
  const { auth } = connection.connector;
  if (auth === "copilot") {
    const { copilotLogin } = await import("../accounts/copilot.ts");
    return copilotLogin(connection) ? ready("authenticated (device flow)") : notLoggedIn;
  }
  if (auth === "chatgpt") {
    const account = (await import("../accounts/chatgpt.ts")).chosenAccount(connection);
    return account?.tokens ? ready(`authenticated (${account.label})`) : notLoggedIn;
  }
  const source = credentialSource(connection);
  if (source) return ready(`configured (${source})`);
  if (auth === "none" || (auth !== "aws" && auth !== "google" && onLoopback(connection)))
    return ready("no key required");
  return { text: "no credential", ready: false };
}

/** Tells which credential would be used, without any request. One provider's damaged setup is only its own state. */
export function authState(connection: Connection): Promise<AuthState> {
  return readAuthState(connection).catch((error) => ({ text: describeError(error), ready: false }));
}

/** What cadet asks the provider to do with a request, claiming no more than that provider's control promises. */
export function retentionState({ connector, options }: Connection, settings: Settings): string {
  const { retention, protocol } = connector;
  // The Responses protocol is always spoken without storage, whatever the setting.
  const sent = settings["ai.zeroDataRetention"] || (options.protocol ?? protocol) === "responses";
  if (!retention || !sent) return "provider default";
  return options.baseURL ? `${retention.promise}, if this address honours it` : retention.promise;
}
