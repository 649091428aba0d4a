import fc from "fast-check";
import { expect, test } from "vitest";
import { Rules } from "../../../protocol/policy/rules.ts";
import { SEEDED, soup } from "../../support/properties.ts";

const rules = new Rules({
  commands: [
    { id: "any", match: "*", decision: "allow", mode: "enforce" },
    { id: "banned", match: "banned *", decision: "deny", mode: "enforce" },
  ],
  tools: [],
});
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const WRAPS = [
  (inner) => `echo a; ${inner}`,
  (inner) => `true && ${inner}`,
  (inner) => `${inner} | cat`,
  (inner) => `( ${inner} )`,
  (inner) => `{ ${inner}; }`,
  (inner) => `echo "$( ${inner} )"`,
  (inner) => `cat <( ${inner} )`,
  (inner) => `if true; then ${inner}; fi`,
  (inner) => `for a in 1; do ${inner}; done`,
  (inner) => `case a in a) ${inner};; esac`,
  (inner) => `env A=1 bash -c ${quoted(inner)}`,
  (inner) => `eval ${quoted(inner)}`,
];

test("a denied command is never allowed, however it is nested", () => {
  expect(rules.judgeCommand("echo a").decision).toBe("allow");
  const spelling = fc.constantFrom("banned x", "'ban'ned x", "b\\anned x", "/bin/banned x", "nice banned x");
  const property = fc.property(spelling, fc.array(fc.constantFrom(...WRAPS), { maxLength: 6 }), (command, wraps) => {
    expect(rules.judgeCommand(wraps.reduce((inner, wrap) => wrap(inner), command)).decision).not.toBe("allow");
  });
  fc.assert(property, SEEDED);
});

test("whatever follows a denied command's line, it is judged and not allowed", () => {
  const text = soup(..."(){}[]<>|&;'\"`\\$#=*, \na", "$(", "$((", "<<E\n", "\nE\n", "if ", "fi", "do ", "eval ");
  fc.assert(
    fc.property(text, (rest) => rules.judgeCommand(`banned x\n${rest}`).decision !== "allow"),
    SEEDED,
  );
});
