package shop;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Instant;
import java.util.UUID;
import lapse.client.Lapse;
import lapse.client.Task;
import lapse.client.TaskInput;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/**
 * Confirms receipt some days after shipping. Shipping is the shop's own fact, so it is committed
 * here first, with a flag that stays up until lapse has the task.
 */
@Component
record Receipts(Lapse lapse, JdbcClient db, Shop.Settings settings) {
    static final String TOPIC = "receipt";

    record Shipment(String id, long confirmAtMs) {}

    void ship(String orderId) {
        db.sql("""
                UPDATE orders SET status = 'shipped', confirm_at_ms = ?, needs_task = TRUE
                WHERE id = ? AND status = 'paid'""")
                .params(Instant.now().plus(settings.timeToConfirm()).toEpochMilli(), orderId)
                .update();
    }

    @Scheduled(fixedDelay = 500)
    void scheduleTasks() {
        var waiting = db.sql("SELECT id, confirm_at_ms FROM orders WHERE needs_task = TRUE LIMIT 1000");
        for (Shipment shipment : waiting.query(Shipment.class).list()) {
            // The same id each time, so a repeat is harmless; and short enough for any order's id.
            lapse.scheduleTask(
                    "receipt-" + UUID.nameUUIDFromBytes(shipment.id().getBytes(UTF_8)),
                    TaskInput.dueAt(Instant.ofEpochMilli(shipment.confirmAtMs()))
                            .topic(TOPIC)
                            .data(shipment.id()));
            db.sql("UPDATE orders SET needs_task = FALSE WHERE id = ?").param(shipment.id()).update();
        }
    }

    void confirm(Task task) {
        db.sql("UPDATE orders SET status = 'received' WHERE id = ? AND status = 'shipped'")
                .param(task.data().as(String.class))
                .update();
    }
}
