// Microsoft Entra ID, for an Azure resource that has its keys turned off. Microsoft's own library finds the identity.
import { DefaultAzureCredential, getBearerTokenProvider } from "@azure/identity";
import { describeError } from "../../support/errors.ts";
import { headline } from "../../support/text.ts";
import { ProviderError } from "../model.ts";
import type { Credential, OnSecret } from "./credential.ts";

const credentialHint = "Run `az login`, or set AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET.";

export function entraCredential(onSecret: OnSecret): Credential {
  const currentToken = getBearerTokenProvider(new DefaultAzureCredential(), "https://ai.azure.com/.default");
  return {
    credentialHint: `Check that the identity has a role on this resource. ${credentialHint}`,
    async requestAuth() {
      const token = await currentToken().catch((error) => {
        throw new ProviderError(
          `Azure has no identity (${headline(describeError(error), 200)}).`,
          "refused",
          credentialHint,
        );
      });
      onSecret(token);
      return { headers: { authorization: `Bearer ${token}` } };
    },
  };
}
