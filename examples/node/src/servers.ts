// Opens a link to one server, a cluster, or the primary that Sentinel names.

import pTimeout from "p-timeout";
import { createClient, createCluster, RootNodesUnavailableError } from "redis";

export interface Link {
  send<Reply>(words: string[], abortSignal: AbortSignal): Promise<Reply>;
  close(): void;
  /** The URLs of the nodes that it leads to. */
  nodes: string[];
}

export interface Sentinels {
  addresses: string[];
  name: string;
  password?: string;
}

// A broken link is replaced whole, so that no call waits in it to be counted later.
const socket = { reconnectStrategy: false } as const;
const options = {
  // Calls to a frozen server must not fill the memory.
  commandsQueueMaxLength: 10_000,
  // Their handshake fails on a URL with an IPv6 address.
  maintNotifications: "disabled",
} as const;

export async function openNode(url: string, signal: AbortSignal): Promise<Link> {
  // Every error also fails a call, which reports it.
  const client = createClient({ url, socket, ...options }).on("error", () => {});
  const close = () => client.destroy();
  await until(signal, client.connect()).catch((error: unknown) => {
    close();
    throw error;
  });
  return {
    send: (words, abortSignal) => client.sendCommand(words, { abortSignal }),
    close,
    nodes: [url],
  };
}

export async function openCluster(urls: string[], timeoutMs: number): Promise<Link> {
  // Nodes that the client discovers take nothing from the first node's URL.
  const { username, password, protocol } = new URL(urls[0]);
  const cluster = createCluster({
    rootNodes: urls.map((url) => ({
      url,
      socket: { connectTimeout: timeoutMs, socketTimeout: timeoutMs },
    })),
    defaults: {
      username: decodeURIComponent(username) || undefined,
      password: decodeURIComponent(password),
      socket: protocol === "rediss:" ? { ...socket, tls: true } : socket,
      ...options,
    },
    // Or one lost node would hold up the rest.
    minimizeConnections: true,
  });
  // Only this event has the cause, which may be a refused password.
  let cause: unknown;
  cluster.on("error", (error: unknown) => (cause = error));
  await cluster.connect().catch((error: unknown) => {
    throw error instanceof RootNodesUnavailableError ? cause : error;
  });
  const nodes = [...cluster.masters, ...cluster.replicas];
  return {
    async send<Reply>(words: string[], abortSignal: AbortSignal) {
      try {
        return await cluster.sendCommand<Reply>(words[1], false, words, { abortSignal });
      } catch (error) {
        // The client cannot follow ASK to a new node, which it knows only once that has a slot.
        const [, host, port] = /Cannot find node (.+):(\d+)$/.exec(String(error)) ?? [];
        if (!host) throw error;
        return visit<Reply>(withAddress(urls[0], host, port), [["ASKING"], words], abortSignal);
      }
    },
    close: () => cluster.destroy(),
    nodes: nodes.map(({ host, port }) => withAddress(urls[0], host, port)),
  };
}

/** Not createSentinel, which holds every call while it waits for a frozen Sentinel. */
export async function findPrimary(url: string, sentinels: Sentinels, timeoutMs: number) {
  const { addresses, name, password = "" } = sentinels;
  const login = password && `:${encodeURIComponent(password)}@`;
  let reason: unknown;
  for (const address of addresses) {
    try {
      const primary = await visit<[string, string] | null>(
        `${new URL(url).protocol}//${login}${address.trim()}`,
        [["SENTINEL", "GET-MASTER-ADDR-BY-NAME", name]],
        AbortSignal.timeout(timeoutMs),
      );
      if (!primary) throw new Error(`Sentinel has no master named ${name}`);
      sentinels.addresses = [address, ...addresses.filter((other) => other !== address)];
      return withAddress(url, ...primary);
    } catch (error) {
      reason = error;
    }
  }
  throw reason;
}

/** Sends commands on a connection of their own, and returns the last reply. */
async function visit<Reply>(url: string, commands: string[][], signal: AbortSignal) {
  const link = await openNode(url, signal);
  const replies = Promise.all(commands.map((words) => link.send<Reply>(words, signal)));
  return (await until(signal, replies).finally(() => link.close()))[commands.length - 1];
}

/** The client's own timeouts stop once a command is written. */
export function until<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  return pTimeout(work, { milliseconds: Infinity, signal });
}

function withAddress(url: string, host: string, port: string | number): string {
  const hostname = host.includes(":") ? `[${host}]` : host;
  return Object.assign(new URL(url), { hostname, port }).href;
}
