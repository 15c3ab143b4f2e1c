// Asks Redis for a decision.

import type { Call } from "./connection.js";

export interface Limit {
  key: string;
  rule: string;
}

export interface Decision {
  allowed: boolean;
  limit: number;
  remaining: number;
  waitMs: number;
  resetMs: number;
}

export class Limiter {
  constructor(private readonly call: Call) {}

  take(limits: Limit[]): Promise<Decision> {
    return this.decide("RL.TAKE", limits);
  }

  peek(limits: Limit[]): Promise<Decision> {
    return this.decide("RL.PEEK", limits);
  }

  private async decide(command: string, limits: Limit[]): Promise<Decision> {
    const words = [command, ...limits.flatMap(({ key, rule }) => [key, rule, "1"])];
    const [allowed, limit, remaining, waitMs, resetMs] = await this.call<number[]>(words);
    return { allowed: allowed === 1, limit, remaining, waitMs, resetMs };
  }
}
