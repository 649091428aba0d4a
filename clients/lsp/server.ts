import { setTimeout as sleep } from "node:timers/promises";
import {
  type CancellationToken,
  type Connection,
  createConnection,
  DidChangeWorkspaceFoldersNotification,
  ErrorCodes,
  type ExecuteCommandParams,
  type InitializeParams,
  type InitializeResult,
  type InlineCompletionItem,
  type InlineCompletionList,
  type InlineCompletionParams,
  InlineCompletionRequest,
  InlineCompletionTriggerKind,
  LSPErrorCodes,
  MessageType,
  type Range,
  ResponseError,
  ShowMessageNotification,
  TextDocumentSyncKind,
  TextDocuments,
} from "vscode-languageserver/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import { VERSION } from "../../system/version.ts";
import { type Cursor, DEBOUNCE_MS, Suggestions } from "../sdk/suggestions.ts";
import { Folders } from "./folders.ts";

const EXPLAIN = "garrison.explain";
const MAX_DEBOUNCE_MS = 5000;

/**
 * Serves LSP, and ends the process on `exit`, at the end of `input`, or once the editor has gone. The exit code is 0
 * after `shutdown`, and otherwise 1.
 */
export function serveLsp(input: NodeJS.ReadableStream, output: NodeJS.WritableStream): void {
  new Server(createConnection(input, output)).listen();
}

class Server {
  readonly #connection: Connection;
  readonly #documents = new TextDocuments(TextDocument);
  readonly #folders = new Folders();
  readonly #suggestions = new Suggestions({ folders: () => this.#folders.paths });
  #phase: "new" | "running" | "shut down" = "new";
  #wantsLf = false;
  #debounceMs = DEBOUNCE_MS;
  /** This stops each document's latest request, once an edit or a newer request has overtaken it. */
  readonly #latest = new Map<string, AbortController>();
  #latestUri: string | undefined;
  #logged: string | undefined;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  listen(): void {
    const connection = this.#connection;
    connection.onInitialize((params) => this.#initialize(params));
    // The library takes this notification for itself during `initialize`, so ours is registered after that.
    connection.onInitialized(() => {
      connection.onNotification(DidChangeWorkspaceFoldersNotification.type, ({ event }) => this.#folders.change(event));
    });
    connection.onRequest(InlineCompletionRequest.type, (params, token) => this.#complete(params, token));
    connection.onExecuteCommand((params) => this.#execute(params));
    connection.onShutdown(() => {
      this.#phase = "shut down";
      return this.#suggestions.close();
    });
    // Neovim neither cancels nor drops an answer that typing has overtaken, and would insert it at the old place.
    for (const onEvent of [this.#documents.onDidChangeContent, this.#documents.onDidClose])
      onEvent(({ document }) => this.#latest.get(document.uri)?.abort());
    this.#documents.listen(connection);
    connection.listen();
  }

  #initialize(params: InitializeParams): InitializeResult {
    const { debounceMs = DEBOUNCE_MS } = Object(params.initializationOptions);
    if (typeof debounceMs !== "number" || debounceMs < 0 || debounceMs > MAX_DEBOUNCE_MS)
      throw new ResponseError(
        ErrorCodes.InvalidParams,
        `The option debounceMs must be a number from 0 to ${MAX_DEBOUNCE_MS}.`,
      );
    this.#debounceMs = debounceMs;
    this.#folders.open(params);
    this.#phase = "running";
    // Neovim sends a DOS file with CRLF, but splits a suggestion at LF alone, which would leave ^M in the buffer.
    this.#wantsLf = params.clientInfo?.name === "Neovim";
    // Starting the daemon now spares the first suggestion the wait.
    void this.#suggestions.explain();
    return {
      serverInfo: { name: "garrison", version: VERSION },
      capabilities: {
        positionEncoding: "utf-16",
        textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental },
        inlineCompletionProvider: true,
        executeCommandProvider: { commands: [EXPLAIN] },
        workspace: { workspaceFolders: { supported: true, changeNotifications: true } },
      },
    };
  }

  async #complete(params: InlineCompletionParams, token: CancellationToken): Promise<InlineCompletionList> {
    this.#checkRunning();
    const { uri } = params.textDocument;
    const document = this.#documents.get(uri);
    if (!document) return { items: [] };
    this.#latestUri = uri;
    const request = requestAt(document, params);
    const abort = new AbortController();
    this.#latest.get(uri)?.abort();
    this.#latest.set(uri, abort);
    if (token.isCancellationRequested) abort.abort();
    token.onCancellationRequested(() => abort.abort());
    if (params.context?.triggerKind !== InlineCompletionTriggerKind.Invoked)
      await sleep(this.#debounceMs, undefined, { signal: abort.signal }).catch(() => {});
    const {
      text,
      outcome,
      reason,
      notice,
      withheld = [],
    } = await this.#suggestions.suggest(request.cursor, abort.signal);
    if (this.#latest.get(uri) === abort) this.#latest.delete(uri);
    for (const sentence of withheld) this.#log(sentence);
    if (notice !== undefined) this.#log(notice);
    if (token.isCancellationRequested)
      throw new ResponseError(LSPErrorCodes.RequestCancelled, "The request was cancelled.");
    if (outcome !== "cancelled") this.#log(reason && `No suggestion for ${uri}: ${reason}`);
    if (!text || abort.signal.aborted) return { items: [] };
    return { items: [request.item(this.#wantsLf ? text.replaceAll("\r\n", "\n") : text)] };
  }

  async #execute({ command, arguments: given }: ExecuteCommandParams): Promise<{ state: string; message: string }> {
    this.#checkRunning();
    const uri: unknown = given?.[0] ?? this.#latestUri;
    if (command !== EXPLAIN || (uri !== undefined && typeof uri !== "string"))
      throw new ResponseError(
        ErrorCodes.InvalidParams,
        `The one command is ${EXPLAIN}, which may take a document's URI.`,
      );
    const { state, message } = await this.#suggestions.explain(uri);
    // The library's own `showInformationMessage` sends a request, which editors show as a dialog.
    await this.#connection.sendNotification(ShowMessageNotification.type, {
      type: state === "ready" ? MessageType.Info : MessageType.Warning,
      message: `Garrison: ${message}`,
    });
    return { state, message };
  }

  /** Logs a line only if it differs from the last one, and so not at every keystroke. */
  #log(line: string | undefined): void {
    if (line && line !== this.#logged) this.#connection.console.warn(line);
    this.#logged = line;
  }

  #checkRunning(): void {
    if (this.#phase === "new") throw new ResponseError(ErrorCodes.ServerNotInitialized, "Send `initialize` first.");
    if (this.#phase === "shut down") throw new ResponseError(ErrorCodes.InvalidRequest, "The server has shut down.");
  }
}

/** A CompletionRequest holds what to ask the daemon, and how its answer goes into the document. */
interface CompletionRequest {
  readonly cursor: Cursor;
  item(text: string): InlineCompletionItem;
}

/** LSP counts UTF-16 code units, as JavaScript's strings do, so offsets need no conversion. */
function requestAt(document: TextDocument, { position, context }: InlineCompletionParams): CompletionRequest {
  const whole = document.getText();
  // With a completion menu open, a suggestion is shown only if it extends the selected entry and replaces its range.
  const { range = { start: position, end: position }, text: selected = "" } = context?.selectedCompletionInfo ?? {};
  const start = document.offsetAt(range.start);
  const end = Math.max(start, document.offsetAt(range.end));
  const replaced: Range = { start: document.positionAt(start), end: document.positionAt(end) };
  return {
    cursor: {
      uri: document.uri,
      languageId: document.languageId || undefined,
      prefix: whole.slice(0, start) + selected,
      suffix: whole.slice(end),
    },
    item: (text) => ({ insertText: selected + text, range: replaced }),
  };
}
