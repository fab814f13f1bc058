import { setting } from "../setting.ts";

export const loggingSettings = {
  "logging.level": setting("'off' | 'error' | 'warn' | 'info' | 'debug'", "info", "Least severe entry that is logged."),
  "logging.debugEnabled": setting("boolean", false, "Log at the debug level, with every step's output."),
  "logging.logFile": setting("string > 0", "logs/cadet.log", "The log, relative to cadet's folder."),
  "logging.structuredLogging": setting("boolean", true, "Write entries as JSON, not as plain lines."),
  "logging.maxLogSize": setting("number > 0", 10, "Size in MB at which the log is rotated."),
  "logging.maxLogFiles": setting("1 <= number.integer <= 100", 5, "Log files kept, the current one included."),
  "logging.sessionLoggingEnabled": setting("boolean", true, "Also log each session's entries in a file of its own."),
  "logging.maxSessionLogSize": setting("number > 0", 50, "Size in MB at which such a file is started afresh."),
  "logging.maxSessionLogs": setting(
    "number.integer >= 1",
    20,
    "Such files kept. Saved conversations are never removed.",
  ),
  "logging.consoleLoggingEnabled": setting(
    "boolean",
    true,
    "Print progress on standard error. False prints only problems.",
  ),
};
