import type { FromView } from "../messages.ts";

declare function acquireVsCodeApi(): {
  postMessage(message: FromView): void;
  getState(): string | undefined;
  setState(draft: string): void;
};

/** This reaches the extension, and keeps the unsent message. A page may ask for it only once. */
export const host = acquireVsCodeApi();
