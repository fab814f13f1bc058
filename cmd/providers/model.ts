import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";
import {
  currentModelName,
  type ModelSelection,
  resolveModelName,
  splitModelName,
} from "../../lib/providers/selection.ts";
import { checkModelId } from "../../lib/providers/setup/steps.ts";
import type { Context } from "../../lib/runtime/context.ts";
import { askerOf } from "../../lib/runtime/context.ts";
import { requireLastingEffect } from "../../lib/runtime/sessions.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { adviceOn, chooseModel } from "./choosing.ts";
import { activeSelection, changesSetup, setupOf, switchProvider } from "./setup.ts";

const fullName = ({ connector, model }: Required<ModelSelection>): string => `${connector.id}/${model}`;

async function named(
  name: string,
  active: ModelSelection | string,
  context: Context,
): Promise<Required<ModelSelection>> {
  if (typeof active !== "string") return resolveModelName(name, active.connector, setupOf(context), context.signal);
  const qualified = splitModelName(name);
  if (qualified) return qualified;
  throw new CadetError(`No provider is chosen, so write the model as provider/${name}.`);
}

export default defineCommand({
  input: type({ "name?": "string" }),
  args: { name: { positional: true, help: "provider/model, or a model of the current provider" } },
  about: "The change is for the current mode, and lasts until cadet exits. `models use` saves one.",
  access: changesSetup,
  async run({ name }, context) {
    const { settings, runtime } = context;
    const active = await activeSelection(context);
    const asked = !name && askerOf(context) ? await chooseModel(context) : undefined;
    const chosen = name ? await named(checkModelId(name), active, context) : asked;
    if (!chosen) {
      const current = currentModelName(settings, runtime.mode);
      return { text: current ?? String(active), data: { model: current ?? null } };
    }
    requireLastingEffect(context, "Save it with `models use`, or pass --model to a task.");
    const planning = runtime.mode === "plan" && typeof active !== "string";
    // Plan mode keeps only a name, so what is reported is what that name will mean.
    const { connector, model } = planning ? await named(fullName(chosen), active, context) : chosen;
    const qualified = fullName({ connector, model });
    if (planning) settings["ai.planModel"] = qualified;
    else
      await switchProvider(context, () => Object.assign(settings, { "ai.provider": connector.id, "ai.model": model }));
    return {
      text: `${runtime.mode === "plan" ? "Plan" : "Agent"} mode uses ${qualified} for this session.`,
      note: await adviceOn({ connector, model }, context),
      data: { model: qualified, switched: true },
    };
  },
});
