import { type } from "arktype";
import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import { connectorNamed } from "../../lib/providers/connectors/connection.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { columns } from "../../lib/support/text.ts";
import { authStates, chooseProvider } from "./choosing.ts";
import { changesSetup, interviewOf, readsOnly } from "./setup.ts";
import { logIn, logOut } from "./sign-in.ts";

const to = defineCommand({
  input: type({ "provider?": "string", "keyStdin?": "boolean" }),
  args: {
    provider: { positional: true, help: "A provider's id. Asked for if left out" },
    keyStdin: { help: "Read the key from standard input" },
  },
  about: "Save a provider's key, which is never shown, or sign in to an account",
  access: changesSetup,
  async run({ provider, keyStdin = false }, context) {
    const instead = "Name the provider: `cadet login <provider> --key-stdin`.";
    const connector = provider
      ? connectorNamed(provider)
      : await chooseProvider(context, interviewOf(context, instead));
    if (!connector) throw new CadetError("No provider was chosen, so nothing changed.", "stopped");
    return logIn(connector, keyStdin, context);
  },
});

const status = defineCommand({
  about: "Show which credential each provider would use",
  access: readsOnly,
  async run(_input, context) {
    const data = (await authStates(context)).map(({ connector, text, ready }) => ({
      id: connector.id,
      auth: text,
      ready,
    }));
    return { text: columns(data.map(({ id, auth }) => [id, auth])), data };
  },
});

const logout = defineCommand({
  input: type({ provider: "string > 0" }),
  args: { provider: { positional: true, help: "A provider's id" } },
  about: "Remove a saved key, or sign out of an account",
  access: changesSetup,
  run: ({ provider }, context) => logOut(connectorNamed(provider), context),
});

export default defineVerbs({ to, status, logout }, "to");
