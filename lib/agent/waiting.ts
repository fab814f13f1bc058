// Tells from a call's text that the model may be waiting for something, and so has a reason to look again.

import type { ToolCall } from "../providers/model.ts";
import { parseObject } from "../support/json.ts";

const lineOf = (call: ToolCall): string => (call.name === "bash" ? String(parseObject(call.arguments)?.command) : "");

/** A sleep of under 0.2 s is no wait. */
export const sleeps = (call: ToolCall): boolean => /\bsleep (0?\.[2-9]|[1-9$])|\btimeout \S+ tail\b/.test(lineOf(call));

export const startsJob = (call: ToolCall): boolean => call.name === "cadet" && /"job start\b/.test(call.arguments);

export const startsInBackground = (call: ToolCall): boolean => /[^&>|]&(\s|\)|$)/.test(lineOf(call));

export const mayWait = (call: ToolCall): boolean => /\b(curl|wget|sleep|nc)\b/.test(lineOf(call));
