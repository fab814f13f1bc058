import { AwsV4Signer } from "aws4fetch";
import { describeError } from "../../support/errors.ts";
import { type Connection, optionValue } from "../connectors/connection.ts";
import { ProviderError } from "../model.ts";
import type { Credential, OnSecret } from "./credential.ts";

interface AwsKeys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

const credentialHint =
  "Set AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or an AWS_PROFILE that is signed in.";

/** The standard chain. Its first link is read here, which spares most scripts the loading of the AWS SDK. */
async function credentialChain(connection: Connection): Promise<(renew: boolean) => Promise<AwsKeys>> {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey, AWS_SESSION_TOKEN } = process.env;
  const profile = connection.options.profile || process.env.AWS_PROFILE;
  if (accessKeyId && secretAccessKey && !profile) {
    return async () => ({ accessKeyId, secretAccessKey, sessionToken: AWS_SESSION_TOKEN || undefined });
  }
  const { defaultProvider } = await import("@aws-sdk/credential-provider-node");
  const ignore = () => {};
  const logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };
  const provider = defaultProvider({ profile, logger, clientConfig: { region: optionValue(connection, "region") } });
  return (forceRefresh) =>
    provider({ forceRefresh }).catch((error) => {
      const cause = describeError(error).replace(/\.$/, "");
      throw new ProviderError(`Amazon Bedrock has no credential (${cause}). ${credentialHint}`, "refused");
    });
}

/** Signs each request with Signature Version 4. */
export async function awsCredential(connection: Connection, onSecret: OnSecret): Promise<Credential> {
  const chain = await credentialChain(connection);
  const region = optionValue(connection, "region");
  const cache = new Map<string, ArrayBuffer>();
  async function currentKeys(renew: boolean): Promise<AwsKeys> {
    const { accessKeyId, secretAccessKey, sessionToken } = await chain(renew);
    onSecret(secretAccessKey);
    if (sessionToken) onSecret(sessionToken);
    return { accessKeyId, secretAccessKey, sessionToken };
  }
  await currentKeys(false);

  return {
    credentialHint,
    requestAuth: () => ({ headers: {} }),
    async authorize({ url, headers, body, renew }) {
      const request = { method: "POST", url: url.href, headers, body };
      const signed = await new AwsV4Signer({
        ...request,
        ...(await currentKeys(renew)),
        service: "bedrock",
        region,
        cache,
      }).sign();
      for (const [name, value] of signed.headers) headers.set(name, value);
    },
  };
}
