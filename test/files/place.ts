import { defaultSettings } from "../../lib/settings/schema.ts";
import { openWorkspace } from "../../lib/workspace/workspace.ts";

/** What the library needs to work in a test project, without a cadet process. */
export function placeOf(project, settings = {}, cwd = ".") {
  return {
    workspace: openWorkspace(project.path(cwd), project.cadetHome),
    settings: { ...defaultSettings(), ...settings },
  };
}
