import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // The provider warns of its Node version and its in-memory store in every test that starts it.
    onConsoleLog: (text) => !text.includes("oidc-provider WARNING"),
    // The default leaves one core idle, which on two cores is half of the machine.
    maxWorkers: "100%",
    projects: [
      {
        test: {
          name: "default",
          include: ["test/**/*.test.ts"],
          exclude: ["test/real/**", "test/stress/**"],
          testTimeout: 60_000,
        },
      },
      {
        test: {
          name: "real",
          include: ["test/real/**/*.test.ts"],
          testTimeout: 120_000,
          hookTimeout: 120_000,
          fileParallelism: false,
        },
      },
      {
        test: {
          name: "postgres",
          include: ["test/hub/**/*.test.ts"],
          globalSetup: "test/support/postgres.ts",
          testTimeout: 60_000,
          fileParallelism: false,
        },
      },
      {
        test: { name: "stress", include: ["test/stress/**/*.test.ts"], testTimeout: 300_000, fileParallelism: false },
      },
    ],
  },
});
