import { expect, test } from "vitest";
import { newcomer } from "../support/first-hour.ts";

test("the developer's guide shows the sandbox hiding an excluded file", { timeout: 120_000 }, async () => {
  const { follow } = await newcomer();
  await follow(1, 2);
  const output = await follow(6);
  expect(output).toContain("Permission denied");
  expect(output).not.toContain("Summer2024");
});
