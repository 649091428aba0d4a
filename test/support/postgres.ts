import { startPostgres } from "../../scripts/postgres.ts";

export { freePort, newDatabase } from "../../scripts/postgres.ts";

/** This is Vitest's set-up for the project that runs the hub's tests again on PostgreSQL. */
export default async function setup({ provide }) {
  const cluster = await startPostgres();
  provide("postgres", cluster.url);
  return cluster.remove;
}
