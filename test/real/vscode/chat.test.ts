import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import { GARRISON } from "../../support/rig.ts";
import { attachments, commands, markdown, typingAhead } from "./chat/controls.ts";
import { buffers, failedSaves, modes } from "./chat/files.ts";
import { earlierSessions, otherClients, severalFolders } from "./chat/sessions.ts";
import { approvals, crash } from "./chat/turns.ts";
import { LONG, openEditor, starterRig } from "./editor.ts";

/** code-server is slow to start, so the scenes share one window. Each has its own session. The last leaves the folder. */
const SCENES = [
  approvals,
  crash,
  commands,
  markdown,
  attachments,
  typingAhead,
  buffers,
  failedSaves,
  modes,
  earlierSessions,
  otherClients,
  severalFolders,
];
const SETTINGS = {
  // A suggestion would take a reply that a scene has queued for its turn.
  "[plaintext]": { "garrison.suggestions.enabled": false },
  "files.readonlyInclude": { "**/locked.txt": true },
};

test("the chat, under the starter policy with a price and two more rules", LONG, async () => {
  const rig = await starterRig(
    (policy) =>
      `${policy
        .replace("# metered = false", "usd_per_million = { input = 1000, output = 2000 }")
        .replace("exclude = [", 'exclude = ["/vault/",')}
[[tools]]\nid = "new-files"\nmatch = "write_file"\ndecision = "ask"\n`,
  );
  symlinkSync(GARRISON, join(rig.user, "bin/garrison"));
  rig.write(".vscode/settings.json", JSON.stringify(SETTINGS));
  const editor = await openEditor(rig);
  for (const scene of SCENES) {
    await editor.chatCommand("New Session");
    await editor.chat.getByText("Ask about this folder").waitFor();
    await scene(editor);
  }
});
