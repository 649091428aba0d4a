import { compare, type Figure, interleave } from "./figures.ts";
import { HubStand } from "./hub-stand.ts";
import { benchPolicy, USUAL_POLICY } from "./policy.ts";
import type { Stand } from "./stand.ts";

/** Measures a completion under a grant and a pool, against one under a signed seat. Both have the usual budget. */
export function benchHubCompletion(stand: Stand): Promise<Figure[]> {
  return HubStand.with(async (hub) => {
    const [enrolled, alone] = [await stand.subject(), await stand.subject()];
    await hub.serve(undefined);
    const policy = benchPolicy(`base_url = "http://127.0.0.1:${stand.port}/v1"\n`, "f".repeat(32), USUAL_POLICY);
    await hub.publish(`${policy}\n[[teams]]\nname = "staff"\npool = { usd_per_month = 100_000 }`);
    const { token } = await hub.call("POST /api/tokens/enrolment", { body: { team: "staff" } });
    await enrolled.stop();
    const { home } = enrolled;
    home.garrison(["enrol", hub.url, "--root", hub.fingerprint, "--token-file", home.write("token", token)]);
    home.garrison(["stop"]);
    await enrolled.start();

    const times = await interleave([await stand.governed(enrolled), await stand.governed(alone)], {
      warmUp: 3000,
      pairs: 10_000,
    });
    if (!(JSON.parse(home.garrison(["status", "--json"]).stdout).budget.pool.lease.spent > 0))
      throw new Error("No lease was spent.");
    return [compare("Completion, median, with a hub over without", times, 0.5, { most: 1.1 })];
  });
}
