import { type } from "arktype";
import { defineCommand } from "../../lib/dispatch/command.ts";
import { askerOf, type Context } from "../../lib/dispatch/context.ts";
import { currentModelName, resolveModelName, type Selection, splitModelName } from "../../lib/providers/selection.ts";
import { checkModelId } from "../../lib/providers/setup/steps.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { adviceOn, chooseModel } from "./choosing.ts";
import { activeSelection, changesSetup, setupOf, switching } from "./shared.ts";

async function named(name: string, active: Selection | string, context: Context): Promise<Required<Selection>> {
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
    const { connector, model } = chosen;
    const qualified = `${connector.id}/${model}`;
    const note = await adviceOn(chosen, context);
    if (runtime.mode === "plan" && typeof active !== "string") {
      settings["ai.planModel"] = connector === active.connector && connector.resells ? model : qualified;
    } else await switching(context, () => Object.assign(settings, { "ai.provider": connector.id, "ai.model": model }));
    const mode = runtime.mode === "plan" ? "Plan" : "Agent";
    return { text: `${mode} mode uses ${qualified} for this session.`, note, data: { model: qualified } };
  },
});
