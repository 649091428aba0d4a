import type { Duplex } from "node:stream";
import { openSocket, type SocketOptions } from "../socket.ts";

/** Opens a stream to the daemon, which reconnects if the options ask for that. */
export async function openStream(options: SocketOptions): Promise<Duplex> {
  if (!options.reconnect) return openSocket(options);
  // This module is loaded late, since most commands end long before any restart.
  const { ReconnectingSocket } = await import("./reconnecting-socket.ts");
  return new ReconnectingSocket(await openSocket(options), options);
}
