import type { VNode } from "preact";
import type { ReplyOf } from "../../../protocol/hub/api/index.ts";
import { printable } from "../../../system/text.ts";
import { Section } from "./page.tsx";
import { Empty, Messages } from "./states.tsx";

type Difference = ReplyOf<"GET /api/policies/:version/diff">;

const EFFECTS = [
  { effect: "loosens", title: "Loosens", tone: "warn" },
  { effect: "tightens", title: "Tightens", tone: "good" },
  { effect: "other", title: "Also changes", tone: "plain" },
] as const;

export function DifferenceView({ difference: { from, changes, hunks } }: { difference: Difference }): VNode {
  return (
    <>
      {from !== null && (
        <Section title={`Changes from version ${from}`}>
          {changes.length === 0 && (
            <Empty title="Nothing loosens or tightens">The two versions allow the same things.</Empty>
          )}
          {EFFECTS.map(({ effect, title, tone }) => (
            <Messages
              key={effect}
              tone={tone}
              title={title}
              texts={changes.filter((change) => change.effect === effect).map(({ text }) => text)}
            />
          ))}
        </Section>
      )}
      <Section title={from === null ? "Its text" : "Line by line"}>
        {hunks === null ? (
          <Empty title="Too many lines to show">
            More than 1,000 lines are new or changed. Compare the files with your own tools.
          </Empty>
        ) : (
          <div class="diff card">
            {hunks.map((hunk) => (
              <Hunk key={hunk.newStart} hunk={hunk} plain={from === null} />
            ))}
          </div>
        )}
      </Section>
    </>
  );
}

function Hunk({
  hunk: { newStart, lines },
  plain,
}: {
  hunk: NonNullable<Difference["hunks"]>[number];
  plain: boolean;
}): VNode {
  let number = newStart;
  return (
    <div class="hunk">
      {lines.map((line, index) => {
        const sign = plain ? " " : line.charAt(0);
        const Text = sign === "+" ? "ins" : sign === "-" ? "del" : "span";
        return (
          <div key={index}>
            <span class="muted">{sign === "-" ? "" : number++}</span>
            <Text>
              {sign} {printable(line.slice(1))}
            </Text>
          </div>
        );
      })}
    </div>
  );
}
