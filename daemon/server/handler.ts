import type * as z from "zod";
import type { Method, ResultOf } from "../../protocol/methods/method.ts";
import type { Cancellation } from "../../protocol/rpc/cancellation.ts";
import { CODE, RpcError } from "../../protocol/rpc/errors.ts";
import type { Client } from "../conversation/session.ts";

/** This is what `initialize` learnt of a client. */
export interface ClientFeatures {
  readonly takesNotices: boolean;
  readonly readsFiles: boolean;
  readonly writesFiles: boolean;
}

export interface Caller extends Client {
  env: Client["env"];
  greet(features: ClientFeatures): void;
}

export interface Call {
  readonly caller: Caller;
  readonly cancellation: Cancellation;
}

export interface Handler {
  readonly name: string;
  run(params: unknown, call: Call): unknown;
}

/** Binds a method to its code, with the params checked first. */
export function handle<Described extends Method>(
  method: Described,
  run: (params: z.output<Described["params"]>, call: Call) => ResultOf<Described> | Promise<ResultOf<Described>>,
): Handler {
  return {
    name: method.name,
    run: (params, call) => {
      const parsed = method.params.safeParse(params ?? {});
      if (parsed.success) return run(parsed.data as z.output<Described["params"]>, call);
      const problems = parsed.error.issues.slice(0, 3).map(({ path, message }) => `${path.join(".")}: ${message}`);
      throw new RpcError(CODE.invalidParams, `Invalid params for ${method.name}. ${problems.join("; ")}.`);
    },
  };
}
