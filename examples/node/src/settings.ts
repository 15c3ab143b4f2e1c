// The service's settings, from the environment.

const { env } = process;

function choice(name: string, fallback: string, other: string): string {
  const value = env[name] ?? fallback;
  if (value !== fallback && value !== other) {
    throw new Error(`${name} must be ${fallback} or ${other}`);
  }
  return value;
}

export const listenHost = env.LISTEN_HOST || "127.0.0.1";
export const listenPort = Number(env.LISTEN_PORT ?? 8080);
export const redisUrl = env.REDIS_URL ?? "redis://127.0.0.1:6390";
export const redisCluster = choice("REDIS_MODE", "standalone", "cluster") === "cluster";
export const redisTimeoutMs = Number(env.REDIS_TIMEOUT_MS ?? 250);
export const allowWhenDown = choice("WHEN_REDIS_DOWN", "deny", "allow") === "allow";
export const apiRule = env.API_RULE ?? "token 10 1/s";
export const reportRule = env.REPORT_RULE ?? "sliding 2 1m";

if (!Number.isInteger(redisTimeoutMs) || redisTimeoutMs <= 0) {
  throw new Error("REDIS_TIMEOUT_MS must be a whole number above 0");
}
