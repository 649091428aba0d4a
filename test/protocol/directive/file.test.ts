import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readDirective } from "../../../protocol/directive/file.ts";
import { scratchFolder } from "../../support/rig.ts";

const JSON_TEXT = '{"capacityMinutes": 60, "commitments": [{"id": "a", "title": "A"}]}';
const TOML = '[[commitments]]\r\nid = "a"\r\ntitle = "A"\r\n';

function read(content) {
  const path = join(scratchFolder(), "directive");
  writeFileSync(path, content);
  return readDirective(path);
}

test.each([[JSON_TEXT], [Buffer.from(`\ufeff${JSON_TEXT}`, "utf16le")], [`capacity_minutes = 60\r\n${TOML}`]])(
  "form %# is read",
  (content) => {
    expect(read(content)).toEqual({ capacityMinutes: 60, commitments: [{ id: "a", title: "A" }] });
  },
);

test.each([
  [`capacity = 60\n${TOML}`, /:1: unknown key "capacity"/],
  [`capacity_minutes = 1\ncapacityMinutes = 2\n${TOML}`, /keep one/],
  [TOML + TOML, /:5: .*repeats "a"/],
  [`${TOML}minutes = -1`, /at least 0/],
  [`${TOML}evidence = {}`, /either command or changed/],
  [`${TOML}evidence = { changed = "../a" }`, /from the session's root/],
  ['{"commitments": [{"id": "a"}]}', /commitments\.0\.title/],
  ['{"commitments": [],}', /not valid JSON/],
  ["", /"commitments" is required/],
])("mistake %# is named", (content, message) => {
  expect(() => read(content)).toThrow(message);
});
