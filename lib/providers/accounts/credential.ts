// This folder owns the credentials that are more than a fixed key: account sign-ins and cloud identities.
// Each gives a `Credential`, which adds the right headers to a request and renews itself.
import type { Endpoint } from "../endpoint.ts";

/** Called with every secret in use, so that it can be redacted. */
export type OnSecret = (value: string) => void;

/** The headers that authenticate one request. An account may also name the address for its requests. */
export interface RequestAuth {
  headers: Record<string, string>;
  baseUrl?: string;
}

export interface Credential extends Pick<Endpoint, "authorize" | "renewable" | "credentialHint"> {
  /** Present when the credential is a fixed key. */
  key?: string;
  /** `renew` is set when the provider refused the last token. */
  requestAuth(renew?: boolean): RequestAuth | Promise<RequestAuth>;
}
