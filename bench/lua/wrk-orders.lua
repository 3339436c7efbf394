-- wrk script: POSTs a body in which each __rand_int__ (there are two) becomes a random 12-digit
-- number, as in redis-benchmark. Arguments: the body, the range of the numbers, a seed.
--
-- wrk shares its cores with the server, so a request costs one string.format, and there is no
-- response(), which would make wrk copy every reply into Lua.

local format, random = string.format, math.random
local template, id_max

function init(args)
    -- The placeholder is 12 bytes too, so Content-Length stays right.
    local text = wrk.format("POST", nil, nil, args[1])
    template = text:gsub("%%", "%%%%"):gsub("__rand_int__", "%%012d")
    id_max = tonumber(args[2]) - 1
    math.randomseed(tonumber(args[3]))
end

function request()
    return format(template, random(0, id_max), random(0, id_max))
end

function done(summary, latency)
    local errors = summary.errors
    print(format(
        '{"replies":%d,"refused":%d,"socket_errors":%d,"duration_us":%d,"p99_us":%d}',
        summary.requests,
        errors.status,
        errors.connect + errors.read + errors.write + errors.timeout,
        summary.duration,
        latency:percentile(99)
    ))
end
