-- A leaky queue, kept as the time at which it is empty. ARGV: capacity, calls per second.
local capacity, interval = tonumber(ARGV[1]), 1000000 / ARGV[2]
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
local wait = math.max(0, (tonumber(redis.call('GET', KEYS[1])) or now) - now)
local overflow = wait + interval - capacity * interval
if overflow > 0 then
  return {0, 0, math.ceil(overflow / 1000)}
end
local ttl = math.ceil((wait + interval) / 1000) + 1000
redis.call('SET', KEYS[1], math.ceil(now + wait + interval), 'PX', ttl)
return {1, math.floor(-overflow / interval), math.ceil(wait / 1000)}
