import { isDeepStrictEqual } from "node:util";
import { GOING_ON } from "../../protocol/methods/restart.ts";
import { type ContentBlock, STOP_MESSAGES, type StopReason } from "../../protocol/methods/session.ts";
import type { SessionUpdate } from "../../protocol/methods/update.ts";
import { endingOf, parseArguments, viewOf } from "../admission/tool/view.ts";
import type { AssistantMessage, Delta, ToolCall, ToolMessage, UserMessage, UserPart } from "../conversation/message.ts";
import { type ShownCall, ToolFailure } from "../conversation/tool.ts";
import type { Remark, RemarkRows } from "../store/remarks.ts";
import type { TurnRows } from "../store/turns.ts";
import { deltaUpdate, goesOn, planUpdate, UNKNOWN_OUTCOME, usersParts } from "./history.ts";

const PAGE = 100;
const CANCELLED = endingRemark("cancelled");

/** This is kept for a turn that the daemon's own stop or restart cancelled. */
export const STOPPED: Remark = {
  notice: { severity: "info", prominent: true, text: "Cancelled, because Garrison was stopped." },
};

/** Returns what a chat said of the way in which a turn ended, if it said anything. */
export function endingRemark(stop: StopReason): Remark | undefined {
  const text = STOP_MESSAGES[stop];
  return text === undefined ? undefined : { notice: { severity: "info", prominent: true, text } };
}

/** Yields all that the user saw of a session, in order, with what had streamed or started when a crash interrupted it. */
export function* replay(sessionId: string, turnRows: TurnRows, remarks: RemarkRows): Generator<Remark> {
  const wrapped = (updates: readonly SessionUpdate[]): Remark[] => updates.map((update) => ({ update }));
  let unanswered: ToolCall[] = [];
  let unbegun: UserMessage | undefined;
  let pending = remarks.after(sessionId, 0);
  for (let page = turnRows.messages(sessionId, 0, PAGE); page.length > 0; ) {
    for (const { id, message } of page) {
      // A restart cancels a turn, but the user saw only that it went on. If the model had not begun, the client sent the
      // same prompt again.
      const resent = isDeepStrictEqual(pending.at(-1), STOPPED) && isDeepStrictEqual(message, unbegun);
      yield* resent || goesOn(message)
        ? [...pending.filter((each) => !isCancellation(each)), { notice: GOING_ON }]
        : pending;
      if (message.role === "tool") {
        const call = unanswered.shift();
        const shown = turnRows.shown(id) ?? (call ? [recalled(call, message)] : []);
        yield* wrapped([...shown.flatMap(callUpdates), ...(message.plan ? [planUpdate(message.plan)] : [])]);
      } else {
        unanswered = message.role === "assistant" ? [...(message.calls ?? [])] : [];
        if (!resent) yield* wrapped(message.role === "user" ? promptUpdates(message) : answerUpdates(message));
        if (message.role === "user" && !message.aside) unbegun = message;
        else if (message.role === "assistant" && (message.text || message.calls)) unbegun = undefined;
      }
      pending = remarks.after(sessionId, id);
    }
    page = turnRows.messages(sessionId, page.at(-1)?.id ?? 0, PAGE);
  }
  yield* pending;
  const open = turnRows.open(sessionId);
  const draft = open && turnRows.draft(open.id);
  if (draft) yield* wrapped(answerUpdates(draft));
  const [started] = unanswered;
  if (started)
    yield* wrapped(
      callUpdates(recalled(started, { role: "tool", callId: started.id, text: UNKNOWN_OUTCOME, failed: true })),
    );
}

function isCancellation(remark: Remark): boolean {
  return [CANCELLED, STOPPED].some((each) => isDeepStrictEqual(each, remark));
}

function promptUpdates(message: UserMessage): SessionUpdate[] {
  return usersParts(message).map((part) => ({ sessionUpdate: "user_message_chunk", content: toContentBlock(part) }));
}

function answerUpdates({ thought, text }: AssistantMessage): SessionUpdate[] {
  const deltas: Delta[] = [
    { type: "thought", text: thought },
    { type: "text", text },
  ];
  return deltas.filter((delta) => delta.text !== "").map(deltaUpdate);
}

function callUpdates(call: ShownCall): SessionUpdate[] {
  return [
    { sessionUpdate: "tool_call", ...call.view },
    { sessionUpdate: "tool_call_update", title: call.view.title, kind: call.view.kind, ...endingOf(call) },
  ];
}

/** Works out a view for a call that has none stored: one that a crash interrupted, or one from version 0.1.0. */
function recalled(call: ToolCall, { title, kind = "other", paths, text, failed }: ToolMessage): ShownCall {
  const view = viewOf(call, parseArguments(call.arguments));
  const locations = paths?.map((path) => ({ path }));
  // A command's output is no advice to the model, so it is kept whole.
  const advises = failed && !(kind === "execute" && text.includes("\n"));
  return {
    view: { ...view, title: title && title !== call.name ? title : view.title, kind, locations },
    text: advises ? new ToolFailure(text).shown : kind === "think" ? "" : text,
    failed,
    denied: false,
  };
}

function toContentBlock(part: UserPart): ContentBlock {
  if (part.type === "text") return part;
  if (part.type === "resource") return { type: "resource", resource: { uri: part.uri, text: part.text } };
  return { type: "resource_link", uri: part.uri, name: part.name };
}
