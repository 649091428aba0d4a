import { EventEmitter, once } from "node:events";
import { createInterface } from "node:readline";
import { expect, onTestFinished } from "vitest";
import { acpViolations } from "./acp-schema.ts";

/** An ACP client that shares no code with the product. Every message either way is checked against the schema. */
export class WireClient {
  received = [];
  closed;
  #output;
  #arrivals = new EventEmitter().setMaxListeners(0);
  #methods = new Map();
  #violations = [];
  #nextId = 1;
  #ended = false;

  constructor(input, output) {
    this.#output = output;
    output.on("error", () => {});
    const lines = createInterface({ input }).on("error", () => {});
    lines.on("line", (line) => {
      const message = JSON.parse(line);
      this.#violations.push(...acpViolations(message, this.#methods.get(message.id)));
      this.received.push(message);
      this.#arrivals.emit("change");
    });
    this.closed = new Promise((resolve) => input.once("close", resolve)).then(() => {
      this.#ended = true;
      this.#arrivals.emit("change");
    });
    onTestFinished(() => {
      output.destroy();
      expect(this.#violations).toEqual([]);
    });
  }

  /** Bytes that are meant to be wrong, so they are not checked. */
  write(raw) {
    this.#output.write(raw);
  }

  send(message, answered) {
    const whole = { jsonrpc: "2.0", ...message };
    this.#violations.push(...acpViolations(whole, answered));
    this.write(`${JSON.stringify(whole)}\n`);
  }

  notify(method, params) {
    this.send({ method, params });
  }

  /** Resolves with the whole response. The promise carries the request's `id`. */
  ask(method, params) {
    const id = this.#nextId++;
    this.#methods.set(id, method);
    const from = this.received.length;
    this.send({ id, method, params });
    return Object.assign(
      this.waitFor((message) => message.id === id && !message.method, from),
      { id },
    );
  }

  async call(method, params = {}) {
    const { result, error } = await this.ask(method, params);
    if (error) throw Object.assign(new Error(error.message), error);
    return result;
  }

  /** The first message, past or future, that matches. */
  async waitFor(matches, from = 0) {
    for (let index = from; ; index++) {
      while (index >= this.received.length) {
        if (this.#ended) throw new Error("the connection closed");
        await once(this.#arrivals, "change");
      }
      if (matches(this.received[index])) return this.received[index];
    }
  }

  updates(kind) {
    const all = this.received.filter(({ method }) => method === "session/update").map(({ params }) => params.update);
    return all.filter(({ sessionUpdate }) =>
      kind ? sessionUpdate === kind : sessionUpdate !== "available_commands_update",
    );
  }

  waitForUpdate(kind, from = 0) {
    return this.waitFor((message) => message.params?.update?.sessionUpdate === kind, from);
  }

  said(kind = "agent_message_chunk") {
    return this.updates(kind)
      .map(({ content }) => content.text)
      .join("");
  }

  async initialize(clientCapabilities = {}) {
    await this.call("initialize", { protocolVersion: 1, clientCapabilities });
    return this;
  }

  end() {
    this.#output.end();
  }

  destroy() {
    this.#output.destroy();
  }
}
