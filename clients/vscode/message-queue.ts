import type { ContentBlock } from "../../protocol/methods/session.ts";
import { slashCommandIn } from "../../protocol/methods/slash-command.ts";
import { MAX_ATTACHED_BYTES } from "../sdk/turn-text.ts";
import type { Conversation } from "./conversation.ts";
import type { Unsent } from "./messages.ts";

const MAX_WAITING = 20;

export interface Attachment {
  readonly name: string;
  /** The daemon judges this URI against the exclusions. A selection's lines are in its fragment. */
  readonly uri: string;
  /** A whole file is read when the message is sent, with its unsaved changes. */
  text(): string;
}

interface Message {
  readonly text: string;
  readonly attachments: readonly Attachment[];
}

/** A MessageQueue sends the user's messages one turn at a time, and gives back each one that it does not send. */
export class MessageQueue {
  /** These go with the next message that the user writes. */
  attachments: readonly Attachment[] = [];
  readonly #conversation: Conversation;
  readonly #onChange: () => void;
  readonly #waiting: Message[] = [];
  #unsent: Unsent | undefined;
  #sending = false;

  constructor(conversation: Conversation, onChange: () => void) {
    this.#conversation = conversation;
    this.#onChange = onChange;
  }

  get waiting(): string[] {
    return this.#waiting.map(({ text }) => text);
  }

  attach(added: Attachment): void {
    this.attachments = [...this.attachments.filter(({ uri }) => uri !== added.uri), added];
  }

  detach(index: number): void {
    this.attachments = this.attachments.toSpliced(index, 1);
  }

  /** Sends a message with the attachments, now or once the turns before it have ended. */
  async send(text: string): Promise<void> {
    // A command takes no attachments, so they are kept for the next message.
    const isCommand = slashCommandIn(text) !== undefined;
    const message = { text, attachments: isCommand ? [] : this.attachments };
    if (!isCommand) this.attachments = [];
    if (this.#waiting.length >= MAX_WAITING)
      return this.#giveBack([message], `${MAX_WAITING} messages are waiting, which is the limit. Send this one later.`);
    this.#waiting.push(message);
    this.#onChange();
    if (this.#sending) return;
    this.#sending = true;
    await this.#sendWaiting();
    this.#sending = false;
    this.takeBack();
  }

  /** Puts the waiting messages back into the box. */
  takeBack(): void {
    if (this.#waiting.length > 0) this.#giveBack(this.#waiting.splice(0));
  }

  /** Returns what has been given back since the last call. */
  takeUnsent(): Unsent | undefined {
    const unsent = this.#unsent;
    this.#unsent = undefined;
    return unsent;
  }

  /** It stops at a turn that fails, is cancelled or asks a question, since what was typed ahead is no reply to that. */
  async #sendWaiting(): Promise<void> {
    const conversation = this.#conversation;
    if (conversation.busy && !(await conversation.finished())) return;
    for (let message = this.#waiting.shift(); message; message = this.#waiting.shift()) {
      const blocks = blocksOf(message.attachments);
      const reason = typeof blocks === "string" ? blocks : await conversation.send(message.text, blocks);
      if (reason !== undefined) return this.#giveBack([message], reason);
      if (!(await conversation.finished())) return;
    }
  }

  #giveBack(messages: readonly Message[], reason = this.#unsent?.reason): void {
    for (const attachment of messages.flatMap(({ attachments }) => attachments)) this.attach(attachment);
    const texts = [this.#unsent?.text ?? [], messages.map(({ text }) => text)].flat();
    this.#unsent = { text: texts.join("\n"), reason };
    this.#onChange();
  }
}

/** Returns the attachments as parts of a prompt, or why they cannot be sent. */
function blocksOf(attachments: readonly Attachment[]): ContentBlock[] | string {
  const blocks: ContentBlock[] = [];
  let room = MAX_ATTACHED_BYTES;
  for (const attachment of attachments) {
    const text = attachment.text();
    room -= Buffer.byteLength(text);
    if (room < 0)
      return `Nothing was sent, because ${attachment.name} takes this message's attachments past the limit of 1 MiB. Remove it, and attach a selection.`;
    blocks.push({ type: "resource", resource: { uri: attachment.uri, text } });
  }
  return blocks;
}
