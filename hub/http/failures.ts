import type { FastifyRequest } from "fastify";
import { hasZodFastifySchemaValidationErrors } from "fastify-type-provider-zod";
import { errorCode, messageOf } from "../../system/errors.ts";
import { type Log, logBug } from "../../system/log.ts";
import { HubFailure } from "../failure.ts";

/** These are the codes of a database that is down, busy or full, from the network, PostgreSQL and SQLite. */
const DATABASE_TROUBLE =
  /^(ECONN|EPIPE|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|08|40P01|53|57P|SQLITE_(BUSY|FULL|IOERR|READONLY))/;
/** The PostgreSQL driver gives these failures no code. */
const LOST_CONNECTION =
  /^(Connection terminated|timeout exceeded when trying to connect|Client has encountered a connection error)/;

function isDatabaseTrouble(error: unknown): boolean {
  return DATABASE_TROUBLE.test(errorCode(error) ?? "") || LOST_CONNECTION.test(messageOf(error));
}

/** Words any error for the caller. A bug is logged, and reaches them only as a reference. */
export function failureOf(error: unknown, request: FastifyRequest, log: Log): HubFailure {
  if (error instanceof HubFailure) return error;
  if (hasZodFastifySchemaValidationErrors(error)) {
    const problems = error.validation
      .slice(0, 5)
      .map(({ instancePath, message }) => `${instancePath.slice(1) || "the request"}: ${message}`);
    return new HubFailure("invalid", `${problems.join("; ").slice(0, 1000)}. /openapi.json describes the API.`);
  }
  const { statusCode = 500 } = error as { statusCode?: number };
  if (statusCode === 413)
    return new HubFailure("too_large", `The body is past the limit of ${request.routeOptions.bodyLimit} bytes.`);
  if (statusCode < 500) return new HubFailure("invalid", `${messageOf(error)}. Send JSON, as /openapi.json describes.`);
  if (!isDatabaseTrouble(error))
    return new HubFailure(
      "bug",
      `The hub failed. Its log has the reference ${logBug(log, error, request.routeOptions.url ?? "")}.`,
    );
  log.warn({ code: errorCode(error) }, "the database is not available");
  return new HubFailure("unavailable", "The hub's database is not available. Try again shortly.");
}
