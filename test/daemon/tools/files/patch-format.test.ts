import fc from "fast-check";
import { expect, test } from "vitest";
import { ToolFailure } from "../../../../daemon/conversation/tool.ts";
import { parsePatch } from "../../../../daemon/tools/files/patch-format.ts";
import { SEEDED, soup, unlessRefused } from "../../../support/properties.ts";

test("any text is refused, or read without losing an added line", () => {
  const headers = ["--- a/x\n+++ b/x\n", "diff --git a/x b/y\n", '--- "a/\\303"\n+++ /dev/null\n', "rename to z\n"];
  const text = soup(
    ...headers,
    "@@\n",
    "@@ -1,2 +1 @@\n",
    "@@\n+added\n",
    "@@\n-a\n+added\n",
    " a\n",
    "\\ No\n",
    "\r\n",
  );
  const property = fc.property(fc.constantFrom("", ...headers), text, (start, rest) => {
    const files = unlessRefused(ToolFailure, () => parsePatch(start + rest));
    const body = files?.flatMap(({ hunks }) => hunks.flatMap((hunk) => hunk.body));
    if (!body) return;
    expect(body.filter((line) => !/^[-+ \\]/.test(line))).toEqual([]);
    expect(body.filter((line) => line === "+added")).toHaveLength(rest.split("+added").length - 1);
  });
  fc.assert(property, SEEDED);
});
