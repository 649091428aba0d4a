import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { COMPANY, PAYMENTS, startCompany } from "../support/company.ts";
import { makeRig } from "../support/rig.ts";

test("show and explain give the effective policy here, with where each rule came from", async () => {
  const { rig, checkout } = await startCompany("contractors");
  checkout("api");
  const { stdout, stderr } = await rig.cli("policy", "show");
  expect(stderr).toContain('for the team "contractors" in the repository "payments"');
  expect(stdout).toMatch(/endpoint +team contractors, repository payments +onprem: /);
  expect(stdout).toMatch(/budget +team contractors +tokens_per_day = 50000\nbudget +the policy +tokens_per_session/);
  expect(stdout).not.toContain("cloud");
  expect((await rig.cli("policy", "show", "--source")).stdout).toMatch(/^name = "acme"/);
  expect((await rig.cli("policy", "explain", "--command", "curl x")).stdout).toContain(
    "rule no-curl, from repository payments",
  );
  expect((await rig.cli("gateway", "key")).stderr).toContain(
    `Wherever it is used, it is judged by the rules for ${rig.project}.`,
  );
});

test("they answer for a named team and remote, from a file", async () => {
  const rig = await makeRig();
  const file = ["--policy", rig.write("policy.toml", COMPANY), "--json"];
  const named = ["--team", "staff", "--repository", "https://git.acme.example/payments/api.git"];
  expect((await rig.cli("policy", "show", ...file, ...named)).json.effective).toMatchObject({
    remotes: [PAYMENTS],
    endpoints: [{ id: "onprem", from: "repository payments" }],
    exceptions: [{ id: "release-week" }],
  });
  const explain = (...args) => rig.cli("policy", "explain", ...file, ...args);
  expect((await explain(...named, "--command", "npm publish")).json).toMatchObject({
    decision: "ask",
    exceptions: ["release-week"],
  });
  expect((await explain("--repository", PAYMENTS, "--path", "fixtures/cards/a")).json.decision).toBe("deny");
  expect((await explain("--repository", "payments", "--command", "curl")).json.decision).toBe("deny");
  expect((await explain("--team", "stuff", "--tool", "grep")).code).toBe(2);
  expect((await explain("--repository", "paymets", "--tool", "grep")).code).toBe(2);
});

test("the page's example passes check, and diff says what a change to it does", async () => {
  const rig = await makeRig();
  const example = /```toml\n([^`]*)/.exec(readFileSync("docs/policy.md", "utf8"))[1];
  const before = rig.write("a.toml", example.replace("2030", "2099"));
  expect(await rig.cli("policy", "check", before)).toMatchObject({ code: 0, stderr: "" });
  const after = rig.write("b.toml", example.replace("2030", "2099").replace('"billing/"', '"hr/"'));
  expect((await rig.cli("policy", "diff", before, after)).stdout).toBe(
    'Loosens:\n  For the team "contractors": billing/ is no longer excluded.\n\nTightens:\n  For the team "contractors": hr/ is excluded.\n',
  );
});
