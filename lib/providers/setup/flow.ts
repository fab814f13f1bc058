// This folder owns choosing a provider: the questions of `cadet auth`, the choice on a first run, and saving either.
import { CadetError } from "../../support/errors.ts";
import { columns } from "../../support/text.ts";
import { type ChatGptAccount, chatGptAccounts } from "../accounts/chatgpt.ts";
import { baseUrlOf, connectorNamed, usesAccount } from "../connectors/connection.ts";
import type { Connector } from "../connectors/connector.ts";
import { authState, retentionState } from "../connectors/status.ts";
import { connectors } from "../connectors/table.ts";
import { type SetupChange, saveChange } from "./change.ts";
import { hostedSteps, localSteps, previewOf } from "./own-provider.ts";
import { type AnswerOrBack, type Interview, pick, step, withModel } from "./steps.ts";

interface MenuItem {
  label: string;
  hint?: string;
  item(): AnswerOrBack<SetupChange>;
}

/** `items` is called each time, as a step that came back may have changed them. */
function menu(interview: Interview, question: string, items: () => MenuItem[]): AnswerOrBack<SetupChange> {
  return step(
    () => pick(interview, question, items()),
    (next) => next(),
  );
}

/** Guides a person to a connection, and saves it once they confirm. Until then no setting changes. */
export async function setUpConnection(interview: Interview): AnswerOrBack<SetupChange> {
  const change = await menu(interview, "How should cadet reach a model?", () => [
    { label: "Use your own provider", hint: "an API key or a local server", item: () => ownProvider(interview) },
    { label: "Continue with ChatGPT", hint: "your ChatGPT plan", item: () => chatGpt(interview) },
  ]);
  if (change) await saveChange(change, interview);
  return change;
}

function ownProvider(interview: Interview): AnswerOrBack<SetupChange> {
  const rest = (change: SetupChange) => modelAndConfirmation(interview, change);
  const hosted = connectors
    .filter(({ id }) => id !== "local" && id !== "chatgpt")
    .map((connector) => ({
      label: connector.name,
      item: () =>
        connector.auth === "copilot" ? copilot(interview, connector) : hostedSteps(interview, connector, rest),
    }));
  return menu(interview, "Where does the model run?", () => [
    { label: "Hosted provider", item: () => menu(interview, "Which provider?", () => hosted) },
    { label: "Local server", item: () => localSteps(interview, rest) },
  ]);
}

/** A sign-in that fails or is called off goes back a step, with its reason. */
async function orBack<T>({ emit, signal }: Interview, signingIn: Promise<T>): AnswerOrBack<T> {
  try {
    return await signingIn;
  } catch (error) {
    signal.throwIfAborted();
    if (!(error instanceof CadetError)) throw error;
    emit({ type: "notice", level: "warning", text: error.message });
    return undefined;
  }
}

async function copilot(interview: Interview, connector: Connector): AnswerOrBack<SetupChange> {
  const connection = previewOf(interview, { connector });
  const { signInToCopilot } = await import("../accounts/copilot-sign-in.ts");
  const { ready } = await authState(connection);
  const signedIn =
    ready ||
    (await orBack(
      interview,
      signInToCopilot(connection, interview).then(() => true),
    ));
  return signedIn ? modelAndConfirmation(interview, { connector }) : undefined;
}

async function chatGpt(interview: Interview): AnswerOrBack<SetupChange> {
  const connector = connectorNamed("chatgpt");
  const connection = previewOf(interview, { connector });
  const { signInToChatGpt, signOutOfChatGpt } = await import("../accounts/chatgpt-sign-in.ts");
  const use = ({ clientId }: ChatGptAccount) =>
    modelAndConfirmation(interview, { connector, options: { account: clientId } });
  async function signIn(known?: ChatGptAccount): AnswerOrBack<SetupChange> {
    const account = await orBack(interview, signInToChatGpt(connection, interview, known));
    return account && use(account);
  }
  function itemsFor(account: ChatGptAccount): MenuItem[] {
    // One address can be in several workspaces, each with its own registration.
    const hint = account.clientId;
    const again = { label: `Sign in again as ${account.label}`, hint, item: () => signIn(account) };
    if (!account.tokens) return [again];
    const signOut = () => signOutOfChatGpt(connection, account, interview).then(() => undefined);
    return [
      { label: `Use ${account.label}`, hint, item: () => use(account) },
      again,
      { label: `Sign out ${account.label}`, hint, item: signOut },
    ];
  }
  if (chatGptAccounts(connection).length === 0) return signIn();
  return menu(interview, "Which ChatGPT account?", () => [
    ...chatGptAccounts(connection).flatMap(itemsFor),
    { label: "Add another account or workspace", item: () => signIn() },
  ]);
}

function modelAndConfirmation(interview: Interview, change: SetupChange): AnswerOrBack<SetupChange> {
  const { asker, settings, settingsFile, signal } = interview;
  const connection = previewOf(interview, change);
  return withModel(interview, connection, async (model) => {
    const { connector, key } = change;
    const detail = columns([
      ["Provider", connector.name],
      ...(usesAccount(connector) ? [] : [["Address", baseUrlOf(connection)]]),
      ["Model", model],
      ["Auth", key ? "the key you entered, saved as plain text" : (await authState(connection)).text],
      ["Retention", retentionState(connection, settings)],
      ["Saved in", settingsFile],
    ]);
    const confirmed = await asker.confirm("Save this connection?", { detail, byDefault: true }, signal);
    signal.throwIfAborted();
    return confirmed ? { ...change, model } : undefined;
  });
}
