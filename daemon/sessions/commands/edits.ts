import { relative } from "node:path";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { toLf } from "../../../system/cursor-window.ts";
import { changesSince, type EditsSetting, governedUndo } from "../../admission/tool/undo.ts";
import { typedText } from "../../conversation/message.ts";
import type { FileChange } from "../../conversation/tool.ts";
import { MAX_REFUSALS } from "../../store/effects.ts";
import { aside, usersParts } from "../history.ts";
import { bullets, type Command, type CommandSetting, code, ticksAround } from "./command.ts";

const MAX_DIFF_CHARACTERS = 200_000;
const DIFF_MS = 2000;
const MAX_LISTED = 20;
const QUOTED_CHARACTERS = 60;

export const diff: Command = {
  name: "diff",
  description: "Show how the files that this session has edited differ from before",
  run: async (setting) => {
    const { session, record } = setting;
    const parts: string[] = [];
    const unshown: string[] = [];
    let room = MAX_DIFF_CHARACTERS;
    for await (const change of changesSince(editsSetting(setting), record.effects.firstEdits(session.id))) {
      const name = relative(session.root, change.path);
      if ("problem" in change) unshown.push(`${code(name)}: ${change.problem}`);
      if ("problem" in change || change.oldText === change.newText) continue;
      const patch = await patchOf(name, change);
      if (patch === undefined || patch.length > room) unshown.push(`${code(name)}: Its changes are too large to show.`);
      else {
        room -= patch.length;
        parts.push(`${ticksAround(patch, 3)}diff\n${patch}${ticksAround(patch, 3)}`);
      }
    }
    const none = "The file tools have left no changes in this session. For what commands have changed, use git.";
    return { text: [...parts, ...section("Not shown:", unshown)].join("\n\n") || none };
  },
};

export const undo: Command = {
  name: "undo",
  description: "Take back the last turn's edits by the file tools",
  run: async (setting) => {
    const { session, record } = setting;
    const turnId = record.effects.lastTurn(session.id);
    if (turnId === undefined) return { text: "There is nothing to undo: no turn has edits left to take back." };
    const turns = record.sameRequest(turnId);
    const undone = new Map<string, string>();
    const left: string[] = [];
    let mayRetry = false;
    try {
      for (const edit of record.effects.editsOf(turns)) {
        const name = relative(session.root, edit.path);
        const problem = await governedUndo(editsSetting(setting), edit);
        record.changeEffects((effects) => (problem ? effects.countRefusal(edit.id) : effects.remove(edit.id)));
        mayRetry ||= problem !== undefined && edit.refusals + 1 < MAX_REFUSALS;
        if (problem) left.unshift(`${code(name)}: ${problem}`);
        else undone.set(name, edit.original ? "restored" : "removed");
      }
    } finally {
      // Unless it is told, the model takes its edits to be in place.
      if (undone.size > 0)
        record.add(
          turnId,
          aside(
            `The user has undone your edits of one turn, to these files: ${JSON.stringify([...undone.keys()].reverse())}.`,
          ),
        );
    }
    const calls = [...new Set(record.effects.callsOf(turns))].map(code);
    record.changeEffects((effects) => effects.removeCalls(turns));

    const request = record.request(turnId);
    const typed = request?.role === "user" ? typedText({ ...request, parts: usersParts(request) }) : "";
    const prompt = typed.trim().replace(/\s+/g, " ");
    const quoted = prompt.length > QUOTED_CHARACTERS ? `${prompt.slice(0, QUOTED_CHARACTERS).toWellFormed()}…` : prompt;
    const turn = quoted ? `the turn ${code(quoted)}` : "the last turn";
    const earlier = !record.owed.any && !mayRetry && record.effects.lastTurn(session.id) !== undefined;
    const files = [...undone].reverse().map(([name, outcome]) => `${code(name)} is ${outcome}.`);
    const paragraphs = [
      ...(files.length > 0 ? section(`Undone, from ${turn}:`, files) : [`Nothing of ${turn} was undone.`]),
      ...section("Left as it is:", left),
      ...section("Whatever these commands and tools changed cannot be undone:", calls),
      ...(mayRetry ? ["Another /undo tries what was left once more."] : []),
      ...(earlier ? ["Another /undo goes on to an earlier turn."] : []),
    ];
    return { text: paragraphs.join("\n\n") };
  },
};

function editsSetting({ deps, session, sessionTools, choices, signal }: CommandSetting): EditsSetting {
  const request = {
    kind: "turn",
    session,
    provider: choices.provider,
    promptBytes: 0,
    turnId: undefined,
    free: true,
  } as const;
  return { admission: deps.admission, log: deps.log, sessionTools, request, signal };
}

function section(heading: string, lines: readonly string[]): string[] {
  const more = lines.length > MAX_LISTED ? [`and ${lines.length - MAX_LISTED} more`] : [];
  return lines.length > 0 ? [heading, bullets([...lines.slice(0, MAX_LISTED), ...more])] : [];
}

/** Returns a unified diff, or nothing if that takes too long. Other work goes on meanwhile. */
function patchOf(name: string, { oldText, newText }: FileChange): Promise<string | undefined> {
  const [from, to] = [oldText === null ? "/dev/null" : `a/${name}`, newText === null ? "/dev/null" : `b/${name}`];
  return new Promise((callback) => {
    const options = { context: 3, timeout: DIFF_MS, headerOptions: FILE_HEADERS_ONLY, callback };
    createTwoFilesPatch(from, to, toLf(oldText ?? ""), toLf(newText ?? ""), undefined, undefined, options);
  });
}
