// Vertex AI. Google's own library finds the Application Default Credentials, and renews their token.
import { describeError, errorCode } from "../../support/errors.ts";
import { baseUrlOf, type Connection, isAddressPart, optionValue } from "../connectors/connection.ts";
import { ProviderError } from "../model.ts";
import type { Credential, OnSecret } from "./credential.ts";

const credentialHint = "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS.";

function hostFor(location: string): string {
  if (location === "global") return "aiplatform.googleapis.com";
  return location === "us" || location === "eu"
    ? `aiplatform.${location}.rep.googleapis.com`
    : `${location}-aiplatform.googleapis.com`;
}

function addressIn(connection: Connection, project: string | undefined): string {
  const location = optionValue(connection, "location") ?? "global";
  if (!isAddressPart(location) || !/^[\w.:-]*$/.test(project ?? "")) {
    throw new ProviderError(
      `"${project}" in "${location}" is not a Google Cloud project and location.`,
      "refused",
      "Check GOOGLE_CLOUD_PROJECT and GOOGLE_CLOUD_LOCATION.",
    );
  }
  const base = connection.options.baseURL ? baseUrlOf(connection) : `https://${hostFor(location)}/v1`;
  return project && !base.includes("/projects/") ? `${base}/projects/${project}/locations/${location}` : base;
}

/** `key` is an access token, or an API key, which needs no project. */
export async function googleCredential(
  connection: Connection,
  key: string | undefined,
  onSecret: OnSecret,
): Promise<Credential> {
  const named = optionValue(connection, "project");
  if (key) {
    const isApiKey = /^(AIza|AQ\.)/.test(key) || connection.key?.source === "env GOOGLE_CLOUD_API_KEY";
    const headers: Record<string, string> = isApiKey ? { "x-goog-api-key": key } : { authorization: `Bearer ${key}` };
    const baseUrl = addressIn(connection, named);
    return { requestAuth: () => ({ headers, baseUrl }), credentialHint: `Check the key (${connection.key?.source}).` };
  }

  const { GoogleAuth } = await import("google-auth-library");
  const auth = new GoogleAuth({ scopes: "https://www.googleapis.com/auth/cloud-platform", projectId: named });
  // A service account then signs its own token, with no request.
  auth.useJWTAccessWithScope = true;
  const refuse = (what: string, advice: string) => (error: unknown) => {
    const cause = describeError(error).split(/\.(?:\s|$)/)[0];
    const isPassing = /ECONN|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|Unable to connect/.test(`${errorCode(error)} ${cause}`);
    throw new ProviderError(`Vertex AI has no ${what} (${cause}).`, isPassing ? "transient" : "refused", advice);
  };
  const client = await auth.getClient().catch(refuse("credential", credentialHint));
  const project = named ?? (await auth.getProjectId().catch(refuse("project", "Set GOOGLE_CLOUD_PROJECT.")));
  const baseUrl = addressIn(connection, project);
  return {
    credentialHint: `Check that the account may use Vertex AI in ${project}. ${credentialHint}`,
    async requestAuth() {
      const headers = Object.fromEntries(await client.getRequestHeaders().catch(refuse("token", credentialHint)));
      onSecret(headers.authorization?.replace("Bearer ", "") ?? "");
      return { headers, baseUrl };
    },
  };
}
