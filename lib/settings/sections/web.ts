import { setting } from "../setting.ts";

export const webSettings = {
  "web.searchUrl": setting(
    "string > 0",
    "https://mcp.exa.ai/mcp",
    "Search service: Exa's /mcp address, or a SearXNG /search.",
  ),
  "web.allowedHosts": setting("string[]", [], "Private hosts that a model may fetch, such as localhost:3000."),
};
