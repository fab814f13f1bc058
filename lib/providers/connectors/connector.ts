// This folder owns the list of providers. A `Connector` is one provider as data (table.ts), and a `Connection` is a
// connector with the user's address, options and key applied (connection.ts).
import type { ProtocolName, Quirks, RetentionControl } from "../endpoint.ts";

/** A value that an address needs, written there as `{name}`. */
export interface ConnectorOption {
  label: string;
  variables: string[];
  fallback?: string;
}

/** A per-request control over what the provider keeps. `promise` says no more than the control gives. */
export interface Retention extends RetentionControl {
  promise: "zero retention" | "no storage" | "no project logs" | "no bodies in logs";
}

/** One provider, as data. */
export interface Connector {
  id: string;
  name: string;
  baseUrl: string;
  options?: Record<string, ConnectorOption>;
  /** Variables that the vendor's own tools take an address from, each with the path that they add to it. */
  addressVariables?: Record<string, string>;
  protocol: ProtocolName;
  /** On a gateway, the models that answer on another protocol. The catalog outranks these patterns. */
  routes?: Partial<Record<ProtocolName, RegExp>>;
  /** What each protocol adds to the base address. */
  paths?: Partial<Record<ProtocolName, string>>;
  /** Parts of the address that are replaced for a protocol, which another host serves. */
  rewrites?: Partial<Record<ProtocolName, Record<string, string>>>;
  /** How it authenticates, when not by a key that it requires. */
  auth?: "none" | "aws" | "google" | "azure" | "copilot" | "chatgpt";
  /** Variables that hold this provider's own model key. Setting one is enough to select the provider. */
  keyVariables: string[];
  /** Variables that may be set for other purposes. They are read only once the provider is chosen. */
  sharedVariables?: string[];
  /** Where the key goes. The default is `authorization`. Such a header takes it as a Bearer token. */
  keyHeader?: string;
  /** On Messages and Gemini the key also goes in that protocol's own header, where the vendors' SDKs put it. */
  nativeKeyHeaders?: boolean;
  /** The one of `keyVariables` that holds a Bearer token, whatever `keyHeader` says. */
  tokenVariable?: string;
  headers?: Record<string, string>;
  /** A variable with more headers, a `Name: value` on each line. */
  headersVariable?: string;
  /** Headers that carry the conversation's id, so that its requests reach the machine that has its cache. */
  sessionHeaders?: string[];
  quirks?: Quirks;
  /** More quirks, for the models whose ids match. */
  modelQuirks?: [RegExp, Quirks][];
  retention?: Retention;
  defaultModel?: string;
  /** Its model ids look like `vendor/model`, so a slash need not name a connector. */
  resells?: boolean;
  /** The path that lists its models. The default is `/models`, and `false` is none. */
  listing?: string | false;
  /** Its provider in the catalog. The default is its id, and `false` is none. */
  catalog?: string | false;
}
