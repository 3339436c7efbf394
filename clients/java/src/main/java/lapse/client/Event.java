package lapse.client;

import java.time.Instant;

/**
 * One change, as a CloudEvent.
 *
 * @param id the same on every delivery, and never reused
 * @param subject the id or SKU of what changed
 * @param sequence 1, 2, 3... without gaps, in each namespace
 * @param data the record as it was then; the methods below decode it
 */
public record Event(
        String id, String source, EventType type, String subject, Instant time, long sequence,
        String topic, Data data) {

    public Order order() {
        return carried("ORDER_", Order.class);
    }

    public Task task() {
        return carried("TASK_", Task.class);
    }

    public StockChange stock() {
        return carried("STOCK_", StockChange.class);
    }

    public Sale sale() {
        return carried("SALE_", Sale.class);
    }

    public Refund refund() {
        return carried("REFUND_", Refund.class);
    }

    private <T> T carried(String prefix, Class<T> kind) {
        if (!type.name().startsWith(prefix)) {
            throw new IllegalStateException(type + " carries no " + kind.getSimpleName());
        }
        return Json.read(data.toString(), kind);
    }
}
