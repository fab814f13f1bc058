// The commands that choose a provider and a model, and sign in. Their logic is in lib/providers/.
import type { CommandGroup } from "../../lib/runtime/context.ts";

export const providers: CommandGroup = {
  title: "Providers",
  commands: [
    { name: "auth", summary: "Set up a provider and a model, step by step", load: () => import("./auth.ts") },
    { name: "model", summary: "Show or change this session's model", load: () => import("./model.ts") },
    {
      name: "models",
      summary: "List providers and models, and save the active one",
      model: "unlisted",
      load: () => import("./models.ts"),
    },
    {
      name: "login",
      summary: "Save a provider's key, sign in or sign out",
      model: "unlisted",
      load: () => import("./login.ts"),
    },
    { name: "copilot", summary: "Sign in to GitHub Copilot", model: "unlisted", load: () => import("./copilot.ts") },
  ],
};
