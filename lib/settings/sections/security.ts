import { setting } from "../setting.ts";

export const securitySettings = {
  "security.readOnlyMode": setting("boolean", false, "Refuse every change to files."),
  "security.requireConfirmation": setting("boolean", true, "Ask before changes and commands. False is the same as -y."),
  "security.commandApproval": setting(
    "'manual' | 'auto'",
    "manual",
    "Who approves: a person, or a second request to the model.",
    {
      property: "cadet.commandApproval",
    },
  ),
  "security.autoApprove": setting("string[]", ["read-only"], "Rules for what needs no approval, as for --allow."),
  "security.ask": setting("string[]", [], "Rules for what a model may do only with a person's yes, even under -y."),
  "security.deny": setting("string[]", [], "Rules for what is always refused."),
  "security.allowOutsideProject": setting("boolean", false, "Let a model read anywhere unasked."),
  "security.addDirs": setting("string[]", [], "Further folders that count as part of the project."),
  "security.sandboxMode": setting("boolean", false, "Allow only listed programs, and only source and text files."),
  "security.allowedCommands": setting("string[]", [], "The programs of sandbox mode. Empty is the built-in list."),
  "security.allowedActions": setting("string[]", [], "The commands that a model may run. Empty is all of them."),
  "security.allowRemoteExecution": setting("boolean", false, "Allow ssh, scp and the like, with a person's approval."),
  "security.shell": setting("boolean", true, "Allow shell commands and jobs."),
  "security.network": setting("boolean", true, "Let commands reach addresses other than loopback."),
  "security.isolation": setting("boolean", true, "Confine commands that no person looked at."),
  "security.passEnv": setting("string[]", [], "Provider key variables that a model's commands may inherit."),
  "security.maxFileContentSize": setting("number > 0", 10, "Largest file to edit or load whole, in MB."),
};
