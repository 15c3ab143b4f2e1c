// Sends calls to one server, a cluster or a Sentinel service, and never runs one twice.

import { setTimeout as sleep } from "node:timers/promises";
import { ErrorReply } from "redis";
import { kindOf, RedisDownError } from "./errors.js";
import { findPrimary, openCluster, openNode, type Sentinels, until } from "./servers.js";

export interface Options {
  url: string;
  cluster?: boolean;
  sentinels?: Sentinels;
  timeoutMs?: number;
}

/** The second word must be a key: it chooses the node of a cluster. */
export type Call = <Reply>(words: string[]) => Promise<Reply>;

const RETRY_PAUSE_MS = 20;
const REOPEN_PAUSE_MS = 200;

export async function connect(options: Options): Promise<Call> {
  const { url, cluster, sentinels, timeoutMs = 250 } = options;
  const connectMs = Math.max(timeoutMs, 1000);
  const primary = async () => (sentinels ? findPrimary(url, sentinels, connectMs) : url);
  const open = async (known: string[]) =>
    cluster
      ? openCluster([url, ...known], connectMs)
      : openNode(await primary(), AbortSignal.timeout(connectMs));

  let link = await open([]);
  let reopening: Promise<void> | undefined;

  // The old link serves until the new one is ready, and then finishes its calls.
  function reopen(): Promise<void> {
    if (reopening) return reopening;
    reopening = open(link.nodes).then((fresh) => {
      const old = link;
      link = fresh;
      setTimeout(() => old.close(), timeoutMs);
    });
    const rest = () => setTimeout(() => (reopening = undefined), REOPEN_PAUSE_MS);
    reopening.then(rest, rest);
    return reopening;
  }

  // A replaced primary takes writes for a while, and no error says so.
  async function followPrimary(): Promise<void> {
    if ((await primary()) !== link.nodes[0]) await reopen();
  }
  if (sentinels) setInterval(() => void followPrimary().catch(() => {}), 1000);

  async function send<Reply>(words: string[], deadline: AbortSignal): Promise<Reply> {
    for (;;) {
      try {
        return await link.send<Reply>(words, deadline);
      } catch (error) {
        if (kindOf(error) !== "retry") throw error;
        if (!(error instanceof ErrorReply) || error.message.startsWith("READONLY")) await reopen();
        await sleep(RETRY_PAUSE_MS);
        if (deadline.aborted) throw error;
      }
    }
  }

  return async <Reply>(words: string[]) => {
    try {
      const deadline = AbortSignal.timeout(timeoutMs);
      return await until(deadline, send<Reply>(words, deadline));
    } catch (cause) {
      if (kindOf(cause) === "fault") throw cause;
      if (!(cause instanceof ErrorReply)) void reopen();
      throw new RedisDownError(String(cause), { cause });
    }
  };
}
