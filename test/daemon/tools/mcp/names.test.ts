import fc from "fast-check";
import { expect, test } from "vitest";
import { serverPrefix, toolName } from "../../../../daemon/tools/mcp/names.ts";

test("ordinary names are kept", () => {
  expect(toolName("my_ops-2", "find__it")).toBe("mcp__my_ops-2__find__it");
});

test("names are safe and distinct, and never fall under another server's prefix", () => {
  const name = fc.string({ unit: fc.constantFrom("a", "_", "-", ".", "é", "x".repeat(30)), maxLength: 4 });
  fc.assert(
    fc.property(name, name, name, (one, other, tool) => {
      expect(toolName(one, tool)).toMatch(/^[\w-]{1,64}$/);
      expect(toolName(one, tool).startsWith(serverPrefix(other))).toBe(one === other);
      expect(toolName(one, tool) === toolName(one, other)).toBe(tool === other);
    }),
    { numRuns: 2000 },
  );
});

test("a server cannot take the altered form of another's name", () => {
  const altered = serverPrefix("a.b");
  expect(serverPrefix(altered.slice(5, -2))).not.toBe(altered);
});
