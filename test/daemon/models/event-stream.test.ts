import fc from "fast-check";
import { expect, test } from "vitest";
import { createEventStream } from "../../../daemon/models/event-stream.ts";
import { InlineThought } from "../../../daemon/models/inline-thought.ts";
import { anyText, SEEDED, soup } from "../../support/properties.ts";

const cuts = fc.array(fc.nat(200));

function cut(whole, at) {
  const edges = [0, ...at.map((each) => each % (whole.length + 1)).sort((a, b) => a - b), whole.length];
  return edges.slice(1).map((end, index) => whole.slice(edges[index], end));
}

test("events come out as they were sent, however the bytes are cut and the lines end", () => {
  const property = fc.property(fc.array(anyText), fc.constantFrom("\n", "\r\n", "\r"), cuts, (texts, end, at) => {
    const wire = texts.map((text) => `: ping${end}data: ${JSON.stringify(text)}`).join(end + end);
    const stream = createEventStream();
    const events = [...cut(Buffer.from(wire), at).flatMap((chunk) => stream.feed(chunk)), ...stream.end()];
    expect(events.map(({ data }) => JSON.parse(data))).toEqual(texts);
  });
  fc.assert(property, SEEDED);
});

test("thought is told from text in the same way, however the answer is cut", () => {
  const read = (pieces) => {
    const inline = new InlineThought();
    const said = { text: "", thought: "" };
    for (const { type, text } of [...pieces.flatMap((piece) => inline.push(piece)), ...inline.flush()])
      said[type] += text;
    return said;
  };
  const property = fc.property(soup("<think>", "</think>", "<", "</th", "a", " ", "\n"), cuts, (text, at) => {
    expect(read(cut(text, at))).toEqual(read([text]));
  });
  fc.assert(property, SEEDED);
});
