// An application that uses the store, for tests/test_express_store.py.

import { env } from "node:process";
import express from "express";
import { rateLimit } from "express-rate-limit";
import { connect } from "../dist/connection.js";
import { RedisRlStore } from "../dist/rate-limit-store.js";

const redis = await connect({ url: env.REDIS_URL, timeoutMs: 20_000 });
const app = express();

function route(name, options) {
  const store = new RedisRlStore(redis, `rl:${name}:`);
  const limiter = rateLimit({ windowMs: 3_600_000, limit: 2, store, ...options });
  app.get(`/${name}`, limiter, (request, response) => {
    response.sendStatus(Number(request.query.status ?? 200));
  });
  app.get(`/${name}/reset`, async (request, response) => {
    await limiter.resetKey(request.ip);
    response.end();
  });
}

route("plain");
route("brief", { windowMs: 2000, limit: 1 });
route("plan", { limit: (request) => Number(request.query.limit) });
route("successes", { skipFailedRequests: true });
route("lenient", { passOnStoreError: true });
app.listen(Number(env.LISTEN_PORT), "127.0.0.1");
