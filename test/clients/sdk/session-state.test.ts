import { expect, test } from "vitest";
import { SessionState } from "../../../clients/sdk/chat/session-state.ts";

test("a command that a daemon of version 0.1.0 lacks is held back, with the fix", async () => {
  const state = new SessionState();
  state.take({ sessionUpdate: "available_commands_update", availableCommands: [{ name: "save", description: "" }] });
  expect(await state.unknownCommand("/save")).toBeUndefined();
  expect(await state.unknownCommand("/help")).toMatch(/too old to know \/help.*`garrison restart`/);
});
