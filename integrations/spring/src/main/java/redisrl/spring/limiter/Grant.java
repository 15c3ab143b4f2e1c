package redisrl.spring.limiter;

/** A reply of the module: the units granted (1 or 0 for RL.TAKE), the other four fields, and when it came. */
record Grant(long units, Decision decision, long receivedNanos) {
}
