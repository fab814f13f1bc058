import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import { switchCommand } from "./switch.ts";

const setTo = (value?: boolean) => switchCommand("ai.uberMode", "Uber mode", value);

const status = defineCommand({
  access: () => [],
  run: (_input, { settings }) => ({
    text: `Uber mode is ${settings["ai.uberMode"] ? "on" : "off"}.`,
    data: settings["ai.uberMode"],
  }),
});

export default defineVerbs({ toggle: setTo(), on: setTo(true), off: setTo(false), status }, "toggle");
