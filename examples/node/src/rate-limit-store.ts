// A store for express-rate-limit.

import type { IncrementResponse, Options, Store } from "express-rate-limit";
import type { Call } from "./connection.js";
import { Limiter } from "./limiter.js";

const LARGEST_LIMIT = 1e15;

export class RedisRlStore implements Store {
  private limit = LARGEST_LIMIT;
  private rule = "";

  /** Each limiter needs its own store and prefix. */
  constructor(
    private readonly call: Call,
    readonly prefix: string,
  ) {}

  init({ limit, windowMs }: Options): void {
    // A store is not told a limit that is a function, so then Redis only counts.
    if (typeof limit === "number") this.limit = Math.min(Math.floor(limit), LARGEST_LIMIT);
    this.rule = `fixed ${this.limit} ${Math.ceil(windowMs)}ms`;
  }

  async increment(caller: string): Promise<IncrementResponse> {
    const key = this.prefix + caller;
    const decision = await new Limiter(this.call).take([{ key, rule: this.rule }]);
    const resetTime = new Date(Date.now() + Math.max(decision.waitMs, decision.resetMs));
    if (!decision.allowed) {
      // The middleware counts denied requests too, and may hand them back with decrement.
      await this.call(["RL.CHARGE", key, this.rule, "1"]);
      return { totalHits: this.limit + 1, resetTime };
    }
    // Counted back from the application's own limit, which an override may have replaced.
    const limit = this.limit === LARGEST_LIMIT ? decision.limit : this.limit;
    return { totalHits: Math.max(1, limit - decision.remaining), resetTime };
  }

  async decrement(caller: string): Promise<void> {
    await this.call(["RL.REFUND", this.prefix + caller, this.rule, "1"]);
  }

  async resetKey(caller: string): Promise<void> {
    await this.call(["RL.RESET", this.prefix + caller]);
  }
}
