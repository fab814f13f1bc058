import { type } from "arktype";
import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import { connectionTo, connectorNamed } from "../../lib/providers/connectors/connection.ts";
import { authState } from "../../lib/providers/connectors/status.ts";
import type { Command } from "../../lib/runtime/context.ts";
import { changesSetup, readsOnly, setupOf } from "./shared.ts";
import { logIn, logOut } from "./signing.ts";

const copilot = connectorNamed("github-copilot");

function verb(about: string, access: Command["access"], run: Command["run"]): Command {
  return defineCommand({ input: type({}), args: {}, about, access, run });
}

export default defineVerbs(
  {
    login: verb("Sign in with a code, in any browser", changesSetup, (_input, context) =>
      logIn(copilot, false, context),
    ),
    status: verb("Show whether you are signed in", readsOnly, async (_input, context) => {
      const { text, ready } = await authState(connectionTo(copilot, setupOf(context)));
      return { text: `${copilot.name}: ${text}`, data: { auth: text, ready } };
    }),
    logout: verb("Remove the saved token", changesSetup, (_input, context) => logOut(copilot, context)),
  },
  "status",
);
