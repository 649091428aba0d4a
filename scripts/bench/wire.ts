import { once } from "node:events";
import { connect, type Socket } from "node:net";

interface Answer {
  readonly id: number;
  readonly result?: unknown;
  readonly error?: { readonly message: string };
}

/** The least client that works, so that its own cost does not flatter a ratio. */
export class Wire {
  readonly #socket: Socket;
  readonly #waiting = new Map<number, (answer: Answer) => void>();
  #nextId = 1;

  private constructor(socket: Socket) {
    this.#socket = socket;
    let held = "";
    socket.setEncoding("utf8").on("data", (text: string) => {
      const lines = (held + text).split("\n");
      held = lines.pop() ?? "";
      for (const line of lines) {
        const answer: Answer = JSON.parse(line);
        this.#waiting.get(answer.id)?.(answer);
        this.#waiting.delete(answer.id);
      }
    });
  }

  static async connect(path: string): Promise<Wire> {
    const socket = connect(path);
    await once(socket, "connect");
    return new Wire(socket);
  }

  /** The time runs from the write of the request to the arrival of its answer. */
  call<Result>(method: string, params: object): Promise<{ result: Result; ms: number }> {
    const id = this.#nextId++;
    const line = Buffer.from(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
    return new Promise((resolve, reject) => {
      const start = performance.now();
      this.#waiting.set(id, ({ result, error }) => {
        if (error) reject(new Error(error.message));
        else resolve({ result: result as Result, ms: performance.now() - start });
      });
      this.#socket.write(line);
    });
  }

  close(): void {
    this.#socket.destroy();
  }
}
