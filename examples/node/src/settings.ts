// The service's settings, from the environment.

const { env } = process;

function choice(name: string, ...choices: string[]): string {
  const value = env[name] ?? choices[0];
  if (!choices.includes(value)) throw new Error(`${name} must be ${choices.join(" or ")}`);
  return value;
}

export const listenHost = env.LISTEN_HOST || "127.0.0.1";
export const listenPort = Number(env.LISTEN_PORT ?? 8080);
export const allowWhenDown = choice("WHEN_REDIS_DOWN", "deny", "allow") === "allow";
export const apiRule = env.API_RULE ?? "token 10 1/s";
export const reportRule = env.REPORT_RULE ?? "sliding 2 1m";

const mode = choice("REDIS_MODE", "standalone", "cluster", "sentinel");
const sentinels = {
  addresses: (env.SENTINEL_ADDRESSES ?? "127.0.0.1:26379").split(","),
  name: env.SENTINEL_SERVICE ?? "mymaster",
  password: env.SENTINEL_PASSWORD,
};
export const redis = {
  url: env.REDIS_URL ?? "redis://127.0.0.1:6390",
  cluster: mode === "cluster",
  sentinels: mode === "sentinel" ? sentinels : undefined,
  timeoutMs: Number(env.REDIS_TIMEOUT_MS ?? 250),
};

if (!Number.isInteger(redis.timeoutMs) || redis.timeoutMs <= 0) {
  throw new Error("REDIS_TIMEOUT_MS must be a whole number above 0");
}
