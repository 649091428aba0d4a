import { MODES } from "../../admission/tool/modes.ts";
import { labelOf } from "../choices.ts";
import { bullets, type Command, code } from "./command.ts";

const grouped = (count: number): string => count.toLocaleString("en-US");

export const help: Command = {
  name: "help",
  description: "List the commands",
  run: ({ available }) => ({
    text: bullets(
      available.map(
        ({ name, input, description }) => `${code(`/${name}${input ? ` [${input.hint}]` : ""}`)}: ${description}`,
      ),
    ),
  }),
};

export const model: Command = {
  name: "model",
  description: "List the approved models, or switch to one",
  input: { hint: "provider/model" },
  run: async ({ choices, choose }, wanted) => {
    if (wanted) await choose("model", wanted);
    const current = code(labelOf(choices.provider));
    if (wanted) return { text: `The model is now ${current}.` };
    const models = choices.models().map((each) => code(labelOf(each)));
    const list =
      models.length > 0
        ? `These are approved here:\n\n${bullets(models)}\n\nSwitch with ${code("/model NAME")}.`
        : "The policy approves none of the configured models here.";
    return { text: `The model is ${current}. ${list}` };
  },
};

export const mode: Command = {
  name: "mode",
  description: "List the modes, or switch to one",
  input: { hint: MODES.map(({ name }) => name.toLowerCase()).join(" | ") },
  run: async ({ choices, choose }, wanted) => {
    if (wanted) await choose("mode", wanted);
    const current = MODES.find(({ id }) => id === choices.mode);
    if (wanted) return { text: `The mode is now "${current?.name}". ${current?.description}.` };
    const modes = MODES.map(({ name, description }) => `${code(`/mode ${name.toLowerCase()}`)}: ${description}`);
    return { text: `The mode is "${current?.name}".\n\n${bullets(modes)}` };
  },
};

export const cost: Command = {
  name: "cost",
  description: "Show what this session has cost, and how full its context is",
  run: ({ record, choices: { provider } }) => {
    const { usd, input, output, cacheRead, estimatedTurns } = record.spend();
    const about = estimatedTurns > 0 ? "about " : "";
    const unpriced = usd === 0 && input + output > 0;
    const lines = [
      `Cost: ${unpriced ? "none is counted, as the policy gives these models no price" : `${about}$${usd.toFixed(usd > 0 && usd < 1 ? 4 : 2)}`}`,
      `Tokens: ${about}${grouped(input)} in${cacheRead > 0 ? ` (${grouped(cacheRead)} from the cache)` : ""}, ${grouped(output)} out`,
      `Model: ${code(labelOf(provider))}`,
    ];
    if (provider.type !== "builtin") {
      const [used, size] = [record.contextUsed(), provider.contextTokens];
      lines.push(`Context: ${grouped(used)} of ${grouped(size)} tokens (${Math.round((100 * used) / size)}%)`);
    }
    return { text: bullets(lines) };
  },
};
