import type * as z from "zod";
import type * as completion from "./completion.ts";
import type * as context from "./context.ts";
import type * as daemon from "./daemon.ts";
import type * as directive from "./directive.ts";
import type * as gateway from "./gateway.ts";
import type * as hub from "./hub.ts";
import type { Method, ResultOf } from "./method.ts";
import type * as policy from "./policy.ts";
import type * as run from "./run.ts";
import type * as session from "./session.ts";
import type * as trail from "./trail.ts";
import type * as usage from "./usage.ts";

type MethodsOf<Family> = Extract<Family[keyof Family], Method>;

type AnyMethod =
  | MethodsOf<typeof completion>
  | MethodsOf<typeof context>
  | MethodsOf<typeof daemon>
  | MethodsOf<typeof directive>
  | MethodsOf<typeof gateway>
  | MethodsOf<typeof hub>
  | MethodsOf<typeof policy>
  | MethodsOf<typeof run>
  | MethodsOf<typeof session>
  | MethodsOf<typeof trail>
  | MethodsOf<typeof usage>;

/** This maps every method by name, as types alone, so that a client is checked without loading a schema. */
export type Methods = {
  [Described in AnyMethod as Described["name"]]: {
    readonly params: z.input<Described["params"]>;
    readonly result: ResultOf<Described>;
  };
};
