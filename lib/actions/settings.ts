import type { Context } from "../runtime/context.ts";
import { keepingTrust, trustedText } from "../security/trust.ts";
import { saveSettings } from "../settings/files.ts";
import { fromFile, resolveSettings } from "../settings/load.ts";
import { schema } from "../settings/schema.ts";
import { requireSetting } from "../settings/values.ts";
import { CadetError } from "../support/errors.ts";
import { readTextIfPresent } from "../support/files.ts";

/** Saves a setting, or removes it, and applies that to this session too. Gives a sentence that says so. */
export async function chooseSetting(
  { runtime, workspace }: Context,
  written: string,
  value: unknown,
  inProject = false,
): Promise<string> {
  const { settings, settingsFiles } = runtime;
  const { name, keys } = requireSetting(written);
  if (inProject && schema[name].secret)
    throw new CadetError(`${name} is secret, so it is never saved in a project. Leave out --project.`);
  const file = inProject ? settingsFiles.project : settingsFiles.user;
  const save = () => saveSettings(file, { [written]: value });
  await (inProject ? keepingTrust(workspace, file, save) : save());

  const done = `${value === undefined ? "Removed" : "Saved"} ${[name, ...keys].join(".")} in ${file}.`;
  const origin = settingsFiles.origins[name];
  if (origin && origin !== file && origin !== settingsFiles.user)
    return `${done} The value from ${origin} still takes precedence.`;
  const { user, project } = settingsFiles;
  // Saving one value in a project's file does not make the rest of it trusted.
  const projectText = inProject ? trustedText(workspace, project, runtime.options.trustProject ?? false) : undefined;
  const layers = [fromFile(user, readTextIfPresent(user), [], name), fromFile(project, projectText, [], name)];
  const resolved = resolveSettings(await Promise.all(layers));
  Object.assign(settings, { [name]: resolved.settings[name] });
  settingsFiles.origins[name] = resolved.origins[name];
  return done;
}
