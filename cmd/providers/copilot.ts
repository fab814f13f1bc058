import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import { connectionTo, connectorNamed } from "../../lib/providers/connectors/connection.ts";
import { authState } from "../../lib/providers/connectors/status.ts";
import { changesSetup, readsOnly, setupOf } from "./setup.ts";
import { logIn, logOut } from "./sign-in.ts";

const copilot = connectorNamed("github-copilot");

const login = defineCommand({
  about: "Sign in with a code, in any browser",
  access: changesSetup,
  run: (_input, context) => logIn(copilot, false, context),
});

const status = defineCommand({
  about: "Show whether you are signed in",
  access: readsOnly,
  async run(_input, context) {
    const { text, ready } = await authState(connectionTo(copilot, setupOf(context)));
    return { text: `${copilot.name}: ${text}`, data: { auth: text, ready } };
  },
});

const logout = defineCommand({
  about: "Remove the saved token",
  access: changesSetup,
  run: (_input, context) => logOut(copilot, context),
});

export default defineVerbs({ login, status, logout }, "status");
