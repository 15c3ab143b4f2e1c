-- A fixed window. ARGV: limit, window in milliseconds.
local count = redis.call('INCR', KEYS[1])
if count == 1 then
  redis.call('PEXPIRE', KEYS[1], ARGV[2])
end
local limit = tonumber(ARGV[1])
if count <= limit then
  return {1, limit - count, 0}
end
return {0, 0, redis.call('PTTL', KEYS[1])}
