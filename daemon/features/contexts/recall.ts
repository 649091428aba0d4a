import { SAVING_INSTRUCTIONS } from "../../../protocol/contexts/instructions.ts";
import { slashCommandIn } from "../../../protocol/methods/slash-command.ts";
import type { Feature, TurnHooks, TurnView } from "../../conversation/feature.ts";
import { typedText } from "../../conversation/message.ts";
import type { Tool } from "../../conversation/tool.ts";
import type { Contexts } from "./contexts.ts";
import { asReference, contextTools } from "./tools.ts";

const MAX_SUGGESTED = 3;
const MAX_NAME_PROMPT_LENGTH = 220;
const SAVE_COMMAND = {
  name: "save",
  description: "Save what this session worked out, so that it is found again",
  input: { hint: "what to save" },
};

/** Brings a saved context into a turn that asks about it, and offers `/save`. */
export class Recall implements Feature {
  readonly commands: Feature["commands"] = [SAVE_COMMAND];
  readonly #contexts: Contexts;
  readonly #tools: readonly Tool[];

  constructor(contexts: Contexts) {
    this.#contexts = contexts;
    this.#tools = contextTools(contexts);
  }

  async join({ session, client, request, resumed }: TurnView): Promise<TurnHooks> {
    const tools = this.#tools;
    const typed = typedText(request);
    if (slashCommandIn(typed)?.name === SAVE_COMMAND.name) {
      return {
        tools,
        opening: `The user asks you to save what this session worked out, or what follows /save. Call save_context now. ${SAVING_INSTRUCTIONS}`,
      };
    }
    const { verdict, matches } = await this.#contexts.search(session, typed, MAX_SUGGESTED);
    const tell = (text: string): void => {
      if (!resumed) client.notice(session.id, { severity: "info", prominent: true, text });
    };
    // The answer to a list of suggested names is one of them, which may be as close to the others as before.
    const named =
      typed.length > MAX_NAME_PROMPT_LENGTH
        ? undefined
        : this.#contexts.find(
            session,
            typed
              .trim()
              .replace(/^use\s+/i, "")
              .replace(/^"(.*)"$/s, "$1"),
          );
    const winner = named ?? (verdict === "attach" && matches[0] && this.#contexts.find(session, matches[0].id));
    if (winner) {
      tell(`Using the saved context ${JSON.stringify(winner.name)}.`);
      return { tools, opening: asReference(winner), end: () => ({ fields: { context: winner.id } }) };
    }
    if (verdict === "ask")
      tell(
        `Saved contexts that may help: ${matches.map(({ name }) => JSON.stringify(name)).join(", ")}. Name one to use it.`,
      );
    return { tools };
  }
}
