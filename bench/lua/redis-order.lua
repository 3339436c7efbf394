-- Redis script: places one order, as POST /v1/orders does. Arguments: id, buyer, SKU, quantity.
--
--   offer:SKU    hash    unsold, held, price, hold_ms; in a sale also limit, starts_at, ends_at
--   buyers:SKU   hash    buyer -> units ordered
--   orders       hash    id -> record, in MessagePack
--   deadlines    zset    id, scored by deadline
--   events       stream
--   collided     string  orders refused for a repeated id or buyer while there was stock
--
-- Calls into Redis are the main cost, so an accepted order checks its id and its buyer with the
-- same calls that record them. Once the stock is gone nothing is written, so nothing is synced.

local call = redis.call
local id, buyer, sku, quantity_text = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local quantity = tonumber(quantity_text)
local offer_key, buyers_key = "offer:" .. sku, "buyers:" .. sku

local unsold, held, price, hold_ms, limit, starts_at, ends_at = unpack(
    call("HMGET", offer_key, "unsold", "held", "price", "hold_ms", "limit", "starts_at", "ends_at")
)
if not unsold then
    return "unknown_sku"
end
limit = tonumber(limit) or math.huge

-- A winner who asks again must hear about their order, not that the goods are gone.
local function refuse(reason)
    if call("HEXISTS", "orders", id) == 1 then
        return "repeat"
    end
    if (call("HGET", buyers_key, buyer) or 0) + quantity > limit then
        return "limit_reached"
    end
    return reason
end

if quantity + held > tonumber(unsold) then
    return refuse(quantity > tonumber(unsold) and "sold_out" or "all_held")
end

local time = call("TIME")
local now = time[1] * 1000 + math.floor(time[2] / 1000)
if starts_at and (now < tonumber(starts_at) or now >= tonumber(ends_at)) then
    return refuse("sale_not_live")
end

local expires_at = now + hold_ms
local record = cmsgpack.pack("pending", buyer, sku, quantity, price * quantity, now, expires_at)
if call("HSETNX", "orders", id, record) == 0 then
    call("INCR", "collided")
    return "repeat"
end
if call("HINCRBY", buyers_key, buyer, quantity_text) > limit then
    call("HINCRBY", buyers_key, buyer, -quantity)
    call("HDEL", "orders", id)
    call("INCR", "collided")
    return "limit_reached"
end

call("HINCRBY", offer_key, "held", quantity_text)
-- Given a Lua number, Redis would print it as a double, which is slower.
call("ZADD", "deadlines", string.format("%d", expires_at), id)
call("XADD", "events", "*", "type", "order.created", "id", id, "order", record)
return "created"
