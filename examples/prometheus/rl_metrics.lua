-- Turns INFO rl into the name and value pairs that the exporter's -script option expects.
-- A name is "metric" or "metric/label value"; prometheus.yml takes it apart.

local samples = {}

local function add(name, value)
  samples[#samples + 1] = name
  samples[#samples + 1] = value
end

-- Labels must be valid UTF-8 and distinct, so "%" and all but printable ASCII stay encoded.
local function decode_printable(hex)
  local byte = tonumber(hex, 16)
  if byte >= 32 and byte <= 126 and byte ~= 37 then
    return string.char(byte)
  end
end

local function add_group(kind, name, counters)
  local label = name:gsub("%%(%x%x)", decode_printable)
  for counter, value in counters:gmatch("([%l_]+)=(%d+)") do
    add("rl_" .. kind .. "_" .. counter .. "_total/" .. label, value)
  end
end

for field, value in redis.call("INFO", "rl"):gmatch("\n(rl_[^:]+):([^\r]*)") do
  local kind, name = field:match("^rl_(%l+)_(.+)")
  if kind == "rule" then
    -- Thousands of unused rules would cost six series each.
    if value:find("[1-9]") then
      add_group(kind, name, value)
    end
  elseif kind == "algorithm" then
    add_group(kind, name, value)
  elseif field:find("^rl_rules") or field == "rl_evictable" then
    add(field, value)
  else
    add(field .. "_total", value)
  end
end

return samples
