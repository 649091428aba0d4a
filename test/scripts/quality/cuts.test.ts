import { describe, expect, it } from "vitest";
import { pinnedCorpus } from "../../../scripts/quality/corpus.ts";
import { cuts, FORMS } from "../../../scripts/quality/cuts.ts";
import { exactShare, offerFigures } from "../../../scripts/quality/measure.ts";

const corpus = pinnedCorpus();

it("cuts the same cursors for the same seed only", () => {
  expect(cuts(1, 8, corpus)).toEqual(cuts(1, 8, corpus));
  expect(cuts(1, 8, corpus)).not.toEqual(cuts(2, 8, corpus));
});

describe.each([1, 2])("600 cuts with seed %i", (seed) => {
  const sample = cuts(seed, 600, corpus);

  it("are real files with the truth taken out", () => {
    for (const cut of sample) {
      const source = corpus[cut.languageId].find(({ name }) => name === cut.source);
      expect(cut.prefix + cut.truth + cut.suffix).toBe(source?.text.replaceAll("\r\n", "\n"));
    }
  });

  it("are half in each language, and half before typed brackets", () => {
    expect(sample.filter((cut) => cut.languageId === "python")).toHaveLength(300);
    expect(sample.filter((cut) => /^[)\]}]/.test(cut.suffix))).toHaveLength(300);
  });

  it("fall inside names, after indentation and after punctuation", () => {
    for (const place of [/\w‸\w/, /\n +‸/, /[.(,]‸/]) {
      expect(sample.some((cut) => place.test(`${cut.prefix.slice(-40)}‸${cut.truth}`))).toBe(true);
    }
  });

  it.each(FORMS)("are at least 99%% exactly right when the answer is %s", (form) => {
    expect(exactShare(sample, form)).toBeGreaterThanOrEqual(0.99);
  });

  it("get an offer from builtin 30% of the time, with the first token right in 70%", async () => {
    const figures = await offerFigures(sample);
    expect(figures.offered).toBeGreaterThanOrEqual(0.3);
    expect(figures.firstTokenRight).toBeGreaterThanOrEqual(0.7);
  });
});
