// An HTTP service that limits each caller.

import { setTimeout as sleep } from "node:timers/promises";
import express, { type RequestHandler } from "express";
import { connect } from "./connection.js";
import { RedisDownError } from "./errors.js";
import { type Decision, type Limit, Limiter } from "./limiter.js";
import * as settings from "./settings.js";

const limiter = new Limiter(await connect(settings.redis));

function apiLimits(caller: string): Limit[] {
  // The braces are a hash tag: one caller's keys share a cluster slot.
  return [{ key: `rl:{${caller}}:api`, rule: settings.apiRule }];
}

function reportLimits(caller: string): Limit[] {
  return [...apiLimits(caller), { key: `rl:{${caller}}:report`, rule: settings.reportRule }];
}

function limited(limitsOf: (caller: string) => Limit[]): RequestHandler {
  return async (request, response, next) => {
    // Not a header, which the caller could change on every request.
    const caller = request.socket.remoteAddress;
    if (caller === undefined) return; // The caller has hung up.

    let decision: Decision;
    try {
      decision = await limiter.take(limitsOf(caller));
    } catch (error) {
      if (!(error instanceof RedisDownError)) {
        console.error(`Rate limiter fault: ${String(error)}`);
        return response.sendStatus(500);
      }
      console.warn(`Redis is down: ${error.message}`);
      return settings.allowWhenDown ? next() : response.set("Retry-After", "1").sendStatus(503);
    }

    response.set(rateLimitHeaders(decision));
    if (!decision.allowed) return response.sendStatus(429);
    if (decision.waitMs > 0) await sleep(decision.waitMs); // Leaky and MAXWAIT rules.
    next();
  };
}

function rateLimitHeaders(decision: Decision): Record<string, number> {
  const headers: Record<string, number> = {
    "X-RateLimit-Limit": decision.limit,
    "X-RateLimit-Remaining": decision.remaining,
    "X-RateLimit-Reset": Math.ceil(decision.resetMs / 1000),
  };
  // A wait of -1 means that no wait would help.
  if (!decision.allowed && decision.waitMs >= 0) {
    headers["Retry-After"] = Math.ceil(decision.waitMs / 1000);
  }
  return headers;
}

// A missing module or an unknown rule stops the service here.
await limiter.peek(reportLimits("startup"));

express()
  .get("/", limited(apiLimits), (_, response) => response.type("text").send("Hello\n"))
  .get("/report", limited(reportLimits), (_, response) => response.type("text").send("Your report\n"))
  .listen(settings.listenPort, settings.listenHost);
