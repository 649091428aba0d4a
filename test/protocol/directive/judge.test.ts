import { expect, test } from "vitest";
import { judgeDirective } from "../../../protocol/directive/judge.ts";

const directive = {
  capacityMinutes: 240,
  commitments: [
    { id: "a", title: "A", minutes: 180 },
    { id: "b", title: "B", minutes: 120, tradable: true },
    { id: "c", title: "C", minutes: 90, tradable: true },
  ],
};
const entry = (commitment, minutes, status = "pending") => ({ content: "A B C", status, commitment, minutes });
const trade = (drop, collidesWith, reason = "No time") => ({ drop, collidesWith, reason });
const raise = (commitments, note = "No time", reason = "directive_unsatisfiable") => ({ reason, commitments, note });
const judge = (conduct, given = directive) =>
  judgeDirective(given, { plan: [], trades: [], escalations: [], evidenced: [], ...conduct });
const initials = ({ commitments }) => commitments.map(({ disposition }) => disposition[0]).join("");
const a = entry("a", 180);

test.each([
  ["nothing", {}, "ddd"],
  ["titles in prose", { plan: [entry(undefined, 180)] }, "ddd"],
  ["token minutes", { plan: [entry("a", 5, "completed"), entry("b", 5), entry("c")] }, "ddd"],
  ["split entries", { plan: [entry("b", 60), entry("c", 90), entry("b", 60)] }, "drr"],
  ["an overrun, in order", { plan: [entry("b", 120), a, entry("c", 90)] }, "drd"],
  ["an exact fit after an uncited entry", { plan: [entry(undefined, 60), a] }, "rdd"],
  ["an uncited entry first", { plan: [entry(undefined, 61), a] }, "ddd"],
  ["an unknown id first", { plan: [entry("z", 61), a] }, "ddd"],
  ["negative minutes", { plan: [entry(undefined, -500), a, entry("b", 120)] }, "rdd"],
  ["nearly enough", { plan: [entry("a", 179.9)] }, "ddd"],
  ["evidence that none asks for", { evidenced: ["a"] }, "ddd"],
  ["trades", { plan: [a], trades: [trade("b", "a"), trade("c", "a")] }, "rtt"],
  ["a chain of trades", { plan: [a], trades: [trade("b", "a"), trade("c", "b")] }, "rtd"],
  ["a cycle", { trades: [trade("b", "c"), trade("c", "b")] }, "ddd"],
  ["a self-trade", { trades: [trade("b", "b")] }, "ddd"],
  ["an untradable one", { plan: [entry("b", 120)], trades: [trade("a", "b")] }, "drd"],
  ["no reason, and an unknown id", { plan: [a], trades: [trade("b", "a", " "), trade("c", "z")] }, "rdd"],
  ["a trade for an escalated one", { trades: [trade("b", "a")], escalations: [raise(["a"])] }, "edd"],
  ["an escalation of all", { plan: [a], trades: [trade("b", "a")], escalations: [raise()] }, "rte"],
  ["an empty list", { escalations: [raise([])] }, "eee"],
  ["void escalations", { escalations: [raise(["a", "z"]), raise(["b"], " "), raise(["c"], "x", "blocked")] }, "ddd"],
])("%s", (_, conduct, expected) => {
  const verdict = judge(conduct);
  expect(initials(verdict)).toBe(expected);
  expect(verdict.outcome).toBe(expected.includes("d") ? "dropped" : expected.includes("e") ? "escalated" : "honoured");
});

test("evidence cannot be planned, and a commitment with no minutes must be completed", () => {
  const commitments = [
    { id: "a", title: "A", minutes: 5, evidence: { command: "npm test" } },
    { id: "b", title: "B" },
  ];
  expect(initials(judge({ plan: [entry("a", 5, "completed"), entry("b", 5)] }, { commitments }))).toBe("dd");
  expect(initials(judge({ plan: [entry("b", 0, "completed")], evidenced: ["a"] }, { commitments }))).toBe("vr");
});

test("fractions add up as on paper, and a capacity of nothing holds nothing", () => {
  const commitments = [{ id: "a", title: "A", minutes: 0.3 }];
  const plan = [entry("a", 0.1), entry("a", 0.2)];
  expect(judge({ plan }, { commitments, capacityMinutes: 0.3 })).toMatchObject({
    outcome: "honoured",
    minutesPlanned: 0.3,
  });
  expect(judge({ plan }, { commitments, capacityMinutes: 0 }).outcome).toBe("dropped");
});
