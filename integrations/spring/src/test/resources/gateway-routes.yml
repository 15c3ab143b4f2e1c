spring.cloud.gateway.server.webflux.routes:
  - id: stock
    uri: ${backend}
    predicates: [Path=/stock]
    filters:
      - name: RequestRateLimiter
        args:
          # One call an hour, after a burst of two.
          redis-rate-limiter.replenishRate: 1
          redis-rate-limiter.burstCapacity: 7200
          redis-rate-limiter.requestedTokens: 3600
  - id: closed
    uri: ${backend}
    predicates: [Path=/closed]
    filters:
      - name: RequestRateLimiter
        args:
          rate-limiter: "#{@redisRateLimiter}"
          redis-rate-limiter.replenish-rate: 1
          redis-rate-limiter.burst-capacity: 0
  - id: open
    uri: ${backend}
    predicates: [Path=/open]
