import { setting } from "../setting.ts";

export const extensionSettings = {
  "hooks.enabled": setting("boolean", true, "Run hooks."),
};
