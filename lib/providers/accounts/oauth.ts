import { headline } from "../../support/text.ts";
import { type JsonReply, requestJson } from "../json-request.ts";

export function postForm(url: string | URL, fields: Record<string, string>, signal?: AbortSignal): Promise<JsonReply> {
  return requestJson(url, { method: "POST", body: new URLSearchParams(fields), signal });
}

/** The OAuth error code of an answer, else its status. Some issuers send an error under a 200, or nest it. */
export function oauthError({ status, body }: JsonReply): string {
  const { error } = Object(body);
  const code: unknown = Object(error).code ?? error;
  return typeof code === "string" ? headline(code) : `HTTP ${status}`;
}
