package redisrl.spring.limiter;

/** One "key rule cost" triple of RL.TAKE. */
record Take(String key, String rule, long cost) {
}
