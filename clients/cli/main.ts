#!/usr/bin/env node
import { errorCode } from "../../protocol/system-error.ts";
import { buildProgram } from "./program.ts";

// A reader that has had enough, such as `head`, is no failure, and must not change the command's verdict.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (errorCode(error) !== "EPIPE") throw error;
  });
}

await buildProgram().parseAsync();
