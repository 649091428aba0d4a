import { onTestFinished } from "vitest";
import { Conversation } from "../../../clients/vscode/conversation.ts";
import { makeRig, providerConfig } from "../../support/rig.ts";

/** `open` gives the chat of a new window, on the session that the last one stored. */
export async function setUp({ serve = false } = {}) {
  const rig = await makeRig({
    config: (url) => `default_provider = "mock"\n${providerConfig(url)}${providerConfig(url).replace("mock", "other")}`,
  });
  await (serve ? rig.serve() : rig.start());
  let stored: unknown;
  const open = (root = rig.project) => {
    const waiting = new Set();
    const chat = new Conversation(
      {
        connect: { env: rig.env, start: false },
        root: () => root,
        store: (session) => (stored = session),
        onChange: () => {
          for (const look of waiting) look();
        },
      },
      stored,
    );
    onTestFinished(() => chat.close());
    const shown = (isWanted) =>
      new Promise((resolve) => {
        const look = () => chat.items.some(isWanted) && resolve(chat.items.findIndex(isWanted));
        waiting.add(look);
        look();
      });
    return { chat, shown };
  };
  return { rig, open };
}
