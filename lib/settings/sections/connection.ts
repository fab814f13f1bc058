import { optional, setting } from "../setting.ts";

/** Which model answers, and with what credential. */
export const connectionSettings = {
  "ai.provider": setting("string", "", "Connector to use. Empty picks the one whose key or local server is found."),
  "ai.model": setting("string", "", "Model to use. Empty picks the provider's default."),
  "ai.planModel": setting("string", "", "Model for Plan mode, as provider/model or model. Empty uses ai.model."),
  "ai.fallbackModels": setting(
    "string[]",
    [],
    "Models that take over, in order, when one is overloaded, out of quota or unreachable.",
  ),
  "ai.providerApiKeys": setting("Record<string, string>", {}, "Saved keys, by connector.", { secret: true }),
  "ai.providerOptions": setting(
    "Record<string, Record<string, string>>",
    {},
    "Options by connector, such as baseURL, protocol or region.",
  ),
  "ai.providerHeaders": setting(
    "Record<string, Record<string, string>>",
    {},
    "Extra request headers, by connector. $NAME in a value is that environment variable.",
    { secret: true },
  ),
  "ai.localEndpoint": optional(
    "string",
    "Address of the local connector. By default, the first of ai.localServers that is running.",
  ),
  "ai.localModel": optional("string", "Model of the local connector when ai.model is empty."),
  "ai.localServers": setting(
    "string[]",
    [
      "http://localhost:8012",
      "http://127.0.0.1:11434",
      "http://127.0.0.1:1234",
      "http://127.0.0.1:9931",
      "http://127.0.0.1:8080",
    ],
    "Addresses probed for a local server when no provider or address is chosen.",
  ),
  "ai.catalogUrl": setting(
    "string",
    "https://models.dev/api.json",
    "Where the model catalog is refreshed from. Empty turns refreshing off.",
  ),
  "ai.contextTokens": setting("number.integer >= 0", 0, "Input window in tokens. 0 uses the model's own."),
  "ai.modelContextTokens": setting("Record<string, number.integer > 0>", {}, "Input windows, by provider/model."),
  "ai.modelPrices": setting(
    "Record<string, (number >= 0)[]>",
    {},
    "Dollars per million tokens, by provider/model: input, output, then optionally cache read and cache write.",
  ),
};
