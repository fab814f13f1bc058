import { connectionTo, usesAccount } from "../../lib/providers/connectors/connection.ts";
import type { Connector } from "../../lib/providers/connectors/connector.ts";
import { cleanKey } from "../../lib/providers/connectors/credentials.ts";
import { authState } from "../../lib/providers/connectors/status.ts";
import { variablesOf } from "../../lib/providers/connectors/table.ts";
import { checkKeyCanBeSaved, saveChange } from "../../lib/providers/setup/change.ts";
import { askText } from "../../lib/providers/setup/steps.ts";
import { askerOf, type Context } from "../../lib/runtime/context.ts";
import { forgetModels } from "../../lib/runtime/model.ts";
import type { CommandResult } from "../../lib/runtime/result.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { decodeText } from "../../lib/support/files.ts";
import { activate, chooseModel } from "./choosing.ts";
import { interviewOf, setupOf, signInUiOf } from "./setup.ts";

async function readKey(connector: Connector, fromStdin: boolean, context: Context): Promise<string> {
  if (fromStdin) {
    const bytes = await context.runtime.front.readStdin?.(true);
    return cleanKey(bytes ? decodeText(bytes) : "", "The key on standard input");
  }
  const [variable] = variablesOf(connector);
  const instead = `Pipe the key to \`cadet login ${connector.id} --key-stdin\`${variable ? `, or set ${variable}` : ""}.`;
  const key = await askText(interviewOf(context, instead), `API key for ${connector.name}`, { masked: true }, cleanKey);
  if (key) return key;
  throw new CadetError("No key was entered, so nothing changed.", "stopped");
}

async function authenticate(connector: Connector, keyStdin: boolean, context: Context): Promise<string> {
  const setup = setupOf(context);
  const connection = connectionTo(connector, setup);
  if (keyStdin && usesAccount(connector))
    throw new CadetError(`${connector.name} takes a sign-in, not a key. Leave out --key-stdin.`);
  if (connector.auth === "copilot") {
    const { signInToCopilot } = await import("../../lib/providers/accounts/copilot-sign-in.ts");
    await signInToCopilot(connection, signInUiOf(context));
    return `Signed in to ${connector.name}.`;
  }
  if (connector.auth === "chatgpt") {
    const { chosenAccount } = await import("../../lib/providers/accounts/chatgpt.ts");
    const { signInToChatGpt } = await import("../../lib/providers/accounts/chatgpt-sign-in.ts");
    const account = await signInToChatGpt(connection, signInUiOf(context), chosenAccount(connection));
    await saveChange({ connector, options: { account: account.clientId } }, setup);
    return `Signed in to ${connector.name} as ${account.label}.`;
  }
  await checkKeyCanBeSaved(setup);
  const key = await readKey(connector, keyStdin, context);
  context.runtime.secrets.add(key);
  await saveChange({ connector, key }, setup);
  return `Saved the key for ${connector.name} in ${setup.settingsFile}.`;
}

/** Gets a credential, then offers to make the provider the active one. */
export async function logIn(connector: Connector, keyStdin: boolean, context: Context): Promise<CommandResult> {
  const text = await authenticate(connector, keyStdin, context);
  forgetModels(context.runtime);
  if (context.settings["ai.provider"] === connector.id) return { text };
  const asker = keyStdin ? undefined : askerOf(context);
  const wanted = await asker?.confirm(
    `Use ${connector.name} from now on?`,
    { detail: text, byDefault: true },
    context.signal,
  );
  const selection = wanted ? await chooseModel(context, connector) : undefined;
  if (!selection) return { text, note: `To make it the active provider, run \`cadet models use ${connector.id}\`.` };
  const activated = await activate(selection, context);
  return { ...activated, text: `${text}\n${activated.text}` };
}

export async function logOut(connector: Connector, context: Context): Promise<CommandResult> {
  const { id, name, auth } = connector;
  forgetModels(context.runtime);
  const setup = setupOf(context);
  const connection = connectionTo(connector, setup);
  if (!usesAccount(connector)) {
    const saved = id in context.settings["ai.providerApiKeys"];
    if (saved) await saveChange({ connector, key: null }, setup);
    const left = connectionTo(connector, setup).key?.source;
    const text = saved ? `Removed the saved key for ${name}.` : `No key is saved for ${name}.`;
    return { text, note: left && `A key is still in use (${left}).` };
  }
  const { ready } = await authState(connection);
  if (auth === "copilot") {
    await (await import("../../lib/providers/accounts/copilot.ts")).forgetCopilotLogin(connection);
  } else {
    const { chatGptAccounts } = await import("../../lib/providers/accounts/chatgpt.ts");
    const { signOutOfChatGpt } = await import("../../lib/providers/accounts/chatgpt-sign-in.ts");
    for (const account of chatGptAccounts(connection)) await signOutOfChatGpt(connection, account, signInUiOf(context));
  }
  const note =
    ready && auth === "copilot" ? "GitHub keeps the grant until you revoke it in your account's settings." : undefined;
  return { text: ready ? `Signed out of ${name}.` : `You are not signed in to ${name}.`, note };
}
