import { CadetError } from "../../support/errors.ts";
import { isLoopback } from "../../support/http.ts";
import {
  baseUrlOf,
  type Connection,
  connectionTo,
  connectorNamed,
  isAddressPart,
  localAddresses,
  onLoopback,
  optionValue,
  parseAddress,
  usesEntra,
} from "../connectors/connection.ts";
import type { Connector } from "../connectors/connector.ts";
import { cleanKey } from "../connectors/credentials.ts";
import { findLocalServers } from "../local-servers.ts";
import { type SetupChange, withChange } from "./change.ts";
import { type AnswerOrBack, askText, type Interview, pick, step } from "./steps.ts";

/** The steps that follow, given the change so far. */
export type NextSteps = (change: SetupChange) => AnswerOrBack<SetupChange>;

/** The connection as it would be with the change saved. */
export function previewOf({ settings, home }: Interview, change: SetupChange): Connection {
  return connectionTo(change.connector, { settings: withChange(settings, change), home });
}

function withOptions(change: SetupChange, options: SetupChange["options"]): SetupChange {
  return { ...change, options: { ...change.options, ...options } };
}

const carriesKeys = (url: URL): boolean => url.protocol === "https:" || isLoopback(url);

/** Asks for a hosted provider's options, address and key. */
export function hostedSteps(interview: Interview, connector: Connector, rest: NextSteps): AnswerOrBack<SetupChange> {
  function ask(change: SetupChange, [name, ...later]: string[]): AnswerOrBack<SetupChange> {
    if (!name) return addressStep(interview, change, baseUrlOf(previewOf(interview, change)), rest);
    const label = connector.options?.[name]?.label ?? name;
    const read = (text: string) => {
      if (isAddressPart(text)) return text;
      throw new CadetError(`The ${label} has only letters, digits and dashes.`);
    };
    return step(
      () => askText(interview, label, { initial: optionValue(previewOf(interview, change), name) }, read),
      (value) => ask(withOptions(change, { [name]: value }), later),
    );
  }
  return ask({ connector }, Object.keys(connector.options ?? {}));
}

export async function localSteps(interview: Interview, rest: NextSteps): AnswerOrBack<SetupChange> {
  const change = { connector: connectorNamed("local") };
  const current = baseUrlOf(previewOf(interview, change));
  const servers = await findLocalServers(localAddresses(interview.settings), interview.signal);
  if (servers.length === 0) return addressStep(interview, change, current, rest);
  const running = servers.map(({ kind, root }) => ({ label: kind, hint: root, item: `${root}/v1` }));
  return step(
    () => pick(interview, "Which server?", [...running, { label: "Another server", item: current }]),
    (address) => addressStep(interview, change, address, rest),
  );
}

function addressStep(
  interview: Interview,
  before: SetupChange,
  initial: string,
  rest: NextSteps,
): AnswerOrBack<SetupChange> {
  const { connector } = before;
  const own = baseUrlOf(previewOf(interview, withOptions(before, { baseURL: null })));
  const previous = new URL(baseUrlOf(previewOf(interview, before)));
  function read(text: string): URL {
    const url = parseAddress(text);
    if (carriesKeys(url) || connector.auth === "none") return url;
    throw new CadetError("A key travels only over https, or to this machine.");
  }
  return step(
    () => askText(interview, "Server address", { initial }, read),
    (url) => {
      const address = url.href.replace(/\/+$/, "");
      const baseURL = address === own && connector.id !== "local" ? null : address;
      const change = withOptions(before, { baseURL });
      // A saved key was given for the old host, and must not follow to a new one.
      if (url.origin !== previous.origin) change.key = null;
      const next: NextSteps = (soFar) =>
        carriesKeys(url) ? keyStep(interview, soFar, rest) : rest({ ...soFar, key: null });
      if (!baseURL) return next(withOptions(change, { protocol: null }));
      return connector.id === "openai" ? protocolStep(interview, change, next) : next(change);
    },
  );
}

/** "Compatible with OpenAI" nearly always means its older protocol. */
function protocolStep(interview: Interview, change: SetupChange, rest: NextSteps): AnswerOrBack<SetupChange> {
  const protocols = [
    { label: "Chat Completions", hint: "most compatible servers", item: "chat" },
    { label: "Responses", hint: "a proxy for OpenAI itself", item: "responses" },
  ];
  return step(
    () => pick(interview, "Which API does that address serve?", protocols),
    (protocol) => rest(withOptions(change, { protocol })),
  );
}

/** What an empty answer to the key question means, if it is allowed. */
function withoutKey(connection: Connection): string | undefined {
  const { key, connector } = connection;
  if (key) return key.source === "saved key" ? "keep the saved one" : `use ${key.source.replace("env ", "")}`;
  if (connector.auth === "aws") return "use your AWS credentials";
  if (connector.auth === "google") return "use your Google Cloud credentials";
  if (usesEntra(connection)) return "use Entra ID";
  return connector.auth === "none" || onLoopback(connection) ? "send none" : undefined;
}

function keyStep(interview: Interview, change: SetupChange, rest: NextSteps): AnswerOrBack<SetupChange> {
  const otherwise = withoutKey(previewOf(interview, change));
  const question = `API key for ${change.connector.name}${otherwise ? `\nLeave it empty to ${otherwise}.` : ""}`;
  return step(
    () => askText(interview, question, { masked: true }, (text) => (text === "" && otherwise ? "" : cleanKey(text))),
    (key) => {
      if (key) interview.onSecret(key);
      return rest(key ? { ...change, key } : change);
    },
  );
}
