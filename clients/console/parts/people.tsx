import type { VNode } from "preact";
import type { ReplyOf } from "../../../protocol/hub/api/index.ts";
import { printable } from "../../../system/text.ts";
import { named } from "../format.ts";
import { Facts } from "./page.tsx";
import { Badge } from "./states.tsx";
import { Time } from "./values.tsx";

export type Person = ReplyOf<"GET /api/people/:id">;

export const PERSON_STATES = {
  ok: ["good", "Active"],
  lapsed: ["warn", "Must sign in"],
  revoked: ["plain", "Revoked"],
} as const;

export function PersonBadge({ person: { state } }: { person: Person }): VNode {
  return <Badge tone={PERSON_STATES[state][0]}>{PERSON_STATES[state][1]}</Badge>;
}

export function PersonFacts({ person: { id, name, email, groups, role, signedInAt } }: { person: Person }): VNode {
  return (
    <Facts
      facts={{
        Name: named(name),
        Address: named(email),
        Groups: printable(groups.join(", ")) || "None",
        Role: role,
        "Last sign-in": signedInAt ? <Time at={signedInAt} /> : "By link only",
        Id: <code>{id}</code>,
      }}
    />
  );
}
