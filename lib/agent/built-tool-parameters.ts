// The build replaces this module with one that holds each tool's parameters, by its command's name. Working
// them out loads every tool's command, which is a tenth of the time to the first request.
export const builtToolParameters: Record<string, Record<string, unknown> | undefined> = {};
