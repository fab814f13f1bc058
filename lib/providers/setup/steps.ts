import type { Asker, Choice } from "../../events.ts";
import { CadetError } from "../../support/errors.ts";
import { formatCount, stripControlCharacters } from "../../support/text.ts";
import type { SignInUi } from "../accounts/browser.ts";
import type { ModelFacts } from "../catalog/catalog.ts";
import type { Connection } from "../connectors/connection.ts";
import { offeredModels } from "../offered.ts";
import { defaultModelOf } from "../selection.ts";
import type { SaveTarget } from "./change.ts";

export interface Interview extends SaveTarget, SignInUi {
  asker: Asker;
  onSecret(value: string): void;
}

/** An answer, or `undefined` to go back a step. */
export type AnswerOrBack<T> = Promise<T | undefined>;

/** Asks, then goes on to the rest. When the rest goes back, this is asked again. */
export async function step<A, R>(ask: () => AnswerOrBack<A>, rest: (answer: A) => AnswerOrBack<R>): AnswerOrBack<R> {
  for (let answer = await ask(); answer !== undefined; answer = await ask()) {
    const result = await rest(answer);
    if (result !== undefined) return result;
  }
  return undefined;
}

export async function pick<T>(interview: Interview, question: string, items: (Omit<Choice, "value"> & { item: T })[]) {
  const choices = items.map(({ label, hint, fallback }, index) => ({ value: String(index), label, hint, fallback }));
  const chosen = await interview.asker.choose(question, choices, interview.signal);
  interview.signal.throwIfAborted();
  return chosen === undefined ? undefined : items[Number(chosen)]?.item;
}

/** Asks until `read` accepts the answer. Its objection is shown with the question. */
export async function askText<T>(
  { asker, signal }: Interview,
  question: string,
  options: { masked?: boolean; initial?: string },
  read: (text: string) => T,
): AnswerOrBack<T> {
  for (let objection = ""; ; ) {
    const text = await asker.text(objection + question, options, signal);
    signal.throwIfAborted();
    if (text === undefined) return undefined;
    try {
      return read(text.trim() || (options.initial ?? ""));
    } catch (error) {
      if (!(error instanceof CadetError)) throw error;
      objection = `${error.message}\n`;
    }
  }
}

export function checkModelId(id: string): string {
  if (/^[^\s\p{Cc}]{1,2048}$/u.test(id)) return id;
  throw new CadetError("A model id is one word, as `cadet models <provider>` lists it.");
}

export function describeModel({ window, price }: ModelFacts): [window: string, price: string] {
  const dollars = (rate: number) => `$${Number(rate.toFixed(3))}`;
  return [
    window ? `${formatCount(window)} tokens` : "",
    price ? `${dollars(price.input)} in, ${dollars(price.output)} out` : "",
  ];
}

/** Offers the provider's models, with the current one or the default first, and then goes on. Any id can be typed. */
export async function withModel<R>(
  interview: Interview,
  connection: Connection,
  rest: (model: string) => AnswerOrBack<R>,
): AnswerOrBack<R> {
  const { connector } = connection;
  const { settings, signal, emit } = interview;
  const { models, live, problem } = await offeredModels(connection, signal, true);
  if (problem) emit({ type: "notice", level: "warning", text: problem });
  const usual =
    (settings["ai.provider"] === connector.id && settings["ai.model"]) || defaultModelOf(connector, settings);
  const first = models.find(({ id }) => id === usual) ?? (usual && !live ? { id: usual } : undefined);
  const listed = first ? [first, ...models.filter((model) => model !== first)] : models;

  const question = connector.id === "azure" ? "Deployment name" : "Model id";
  const typed = () => step(() => askText(interview, question, {}, checkModelId), rest);
  if (listed.length === 0) return typed();
  const items = listed.map((model) => ({
    label: stripControlCharacters(model.id),
    hint: describeModel(model).filter(Boolean).join(" · "),
    item: () => rest(model.id),
  }));
  const other = { label: `Enter another ${question.toLowerCase()}`, fallback: true, item: typed };
  return step(
    () => pick(interview, `Which model of ${connector.name}?`, [...items, other]),
    (next) => next(),
  );
}
