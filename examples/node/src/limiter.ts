// Asks Redis for a decision, and tells an outage from a configuration fault.

import pTimeout from "p-timeout";
import {
  ClientOfflineError,
  createClient,
  createCluster,
  ErrorReply,
  RootNodesUnavailableError,
} from "redis";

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

export interface Limiter {
  take(limits: Limit[]): Promise<Decision>;
  peek(limits: Limit[]): Promise<Decision>;
}

/** Redis is unreachable, slow or not ready. Any other error is a fault. */
export class RedisDownError extends Error {}

type Reply = [number, number, number, number, number];
type Send = (words: string[]) => Promise<Reply>;

const CONNECT_TIMEOUT_MS = 5000;
const NOT_READY = /^(LOADING|CLUSTERDOWN|MASTERDOWN|TRYAGAIN) /;

// An outage must not pile up calls, to be counted when Redis is back.
const QUEUE_OPTIONS = { disableOfflineQueue: true, commandsQueueMaxLength: 10_000 };

async function connectNode(url: string, onError: (error: Error) => void): Promise<Send> {
  const client = createClient({ url, ...QUEUE_OPTIONS });
  await client.on("error", onError).connect();
  return (words) => client.sendCommand<Reply>(words);
}

async function connectCluster(url: string, onError: (error: Error) => void): Promise<Send> {
  // Nodes that the client discovers take nothing from the first node's URL.
  const { username, password, protocol } = new URL(url);
  const cluster = createCluster({
    rootNodes: [{ url }],
    defaults: {
      username: decodeURIComponent(username) || "default",
      password: decodeURIComponent(password),
      socket: protocol === "rediss:" ? { tls: true } : {},
      ...QUEUE_OPTIONS,
    },
    // Look for a new primary after a second without the old one.
    topologyRefreshOnReconnectionAttemptStrategy: 1000,
  });
  await cluster.on("error", onError).on("node-error", onError).connect();
  return (words) => cluster.sendCommand<Reply>(words[1], false, words);
}

export async function connect(url: string, cluster: boolean, timeoutMs: number): Promise<Limiter> {
  // The client reconnects in the background, and only this event says why it is offline.
  let offlineReason: Error | undefined;
  const connecting = (cluster ? connectCluster : connectNode)(url, (error) => {
    // This one follows the real cause, which may be a refused password.
    if (!(error instanceof RootNodesUnavailableError)) offlineReason = error;
  });
  const send = await pTimeout(connecting, { milliseconds: CONNECT_TIMEOUT_MS }).catch(
    (error: unknown) => {
      throw new Error("Cannot connect to Redis", { cause: offlineReason ?? error });
    },
  );

  async function decide(command: string, limits: Limit[]): Promise<Decision> {
    const words = [command, ...limits.flatMap(({ key, rule }) => [key, rule, "1"])];
    try {
      // By default the client's own timeout stops once the command is written.
      const reply = await pTimeout(send(words), { milliseconds: timeoutMs });
      const [allowed, limit, remaining, waitMs, resetMs] = reply;
      return { allowed: allowed === 1, limit, remaining, waitMs, resetMs };
    } catch (error) {
      const cause = error instanceof ClientOfflineError ? (offlineReason ?? error) : error;
      if (cause instanceof ErrorReply && !NOT_READY.test(cause.message)) throw cause;
      throw new RedisDownError(String(cause), { cause });
    }
  }

  return {
    take: (limits) => decide("RL.TAKE", limits),
    peek: (limits) => decide("RL.PEEK", limits),
  };
}
