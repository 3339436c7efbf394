-- Redis script: expires up to 1,000 orders that are due, and returns how many. It makes one call
-- for all of them wherever Redis has such a command. redis-order.lua describes the keys.

local call = redis.call
local time = call("TIME")
local now = string.format("%d", time[1] * 1000 + math.floor(time[2] / 1000))

local ids = call("ZRANGE", "deadlines", "-inf", now, "BYSCORE", "LIMIT", "0", "1000")
if #ids == 0 then
    return 0
end

local records = call("HMGET", "orders", unpack(ids))
local changes, released = {}, {}
for i, id in ipairs(ids) do
    local state, buyer, sku, quantity, amount, created_at, expires_at = cmsgpack.unpack(records[i])
    if state == "pending" then
        local record =
            cmsgpack.pack("expired", buyer, sku, quantity, amount, created_at, expires_at)
        changes[#changes + 1] = id
        changes[#changes + 1] = record
        released[sku] = (released[sku] or 0) + quantity
        call("XADD", "events", "*", "type", "order.expired", "id", id, "order", record)
    end
end

if #changes > 0 then
    call("HSET", "orders", unpack(changes))
end
for sku, quantity in pairs(released) do
    call("HINCRBY", "offer:" .. sku, "held", -quantity)
end
call("ZREMRANGEBYRANK", "deadlines", 0, #ids - 1)
return #ids
