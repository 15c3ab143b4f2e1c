-- ARGV: begin, ticket, limit, seconds; or end, ticket. Safe to send twice, on the server's clock.
local key, ticket = KEYS[1], ARGV[2]
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
redis.call('ZREMRANGEBYSCORE', key, '-inf', now)
if ARGV[1] == 'end' then
  return redis.call('ZREM', key, ticket)
end
local limit, held = tonumber(ARGV[3]), redis.call('ZCARD', key)
local allowed, wait = 1, 0
if not redis.call('ZSCORE', key, ticket) then
  if held < limit then
    redis.call('ZADD', key, now + ARGV[4] * 1000, ticket)
    held = held + 1
  else
    allowed, wait = 0, redis.call('ZRANGE', key, held - limit, held - limit, 'WITHSCORES')[2] - now
  end
end
local last = redis.call('ZRANGE', key, -1, -1, 'WITHSCORES')[2]
redis.call('PEXPIREAT', key, last)
return {allowed, limit, limit - held, wait, last - now}
