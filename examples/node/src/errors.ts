// Sorts errors as the table in docs/clients.md does.

import { ClientClosedError, ErrorReply } from "redis";

/** Redis is unreachable, slow or not ready. Any other error is a fault. */
export class RedisDownError extends Error {}

const RETRY = /^(LOADING|TRYAGAIN|READONLY) /;
const OUTAGE = /^(OOM|BUSY|NOREPLICAS|MISCONF|MASTERDOWN|CLUSTERDOWN|ERR max number of clients) /;

export function kindOf(error: unknown): "outage" | "retry" | "fault" {
  if (error instanceof ClientClosedError) return "retry"; // The call was never sent.
  if (!(error instanceof ErrorReply) || OUTAGE.test(error.message)) return "outage";
  return RETRY.test(error.message) ? "retry" : "fault";
}
