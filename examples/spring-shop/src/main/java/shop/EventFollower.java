package shop;

import java.time.Duration;
import java.util.stream.Collectors;
import lapse.client.Event;
import lapse.client.EventFilter;
import lapse.client.EventPage;
import lapse.client.Lapse;
import lapse.client.Order;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Keeps the shop's tables in step with lapse. The cursor moves in the transaction that applies the
 * events, so each takes effect exactly once, whichever side is killed and however many shops run.
 */
@Component
record EventFollower(Lapse lapse, JdbcClient db, TransactionTemplate transaction, Receipts receipts) {
    private static final long FEN_A_POINT = 100;

    @Scheduled(fixedDelay = 100)
    void follow() {
        long after = db.sql("SELECT position FROM event_cursor").query(Long.class).single();
        EventPage page = lapse.listEvents(new EventFilter()
                .after(after)
                .limit(1000)
                .topics(OrderController.TOPIC, Receipts.TOPIC)
                .waitUpTo(Duration.ofSeconds(2)));

        transaction.executeWithoutResult(status -> {
            boolean ours = db.sql("UPDATE event_cursor SET position = ? WHERE position = ?")
                    .params(page.next(), after).update() == 1;
            if (ours) {
                page.events().forEach(this::apply);
            }
        });
    }

    private void apply(Event event) {
        switch (event.type()) {
            case ORDER_QUEUED, ORDER_CREATED, ORDER_CHANGED, ORDER_EXPIRED, ORDER_CANCELLED, ORDER_FAILED ->
                    save(event.order());
            case ORDER_PAID -> {
                save(event.order());
                reward(event.order());
            }
            case TASK_DUE -> receipts.confirm(event.task());
            default -> { }
        }
    }

    static String statusOf(Order order) {
        return switch (order.state()) {
            case QUEUED -> "queued";
            case PENDING, CLOSING -> "unpaid";
            case PAID -> "paid";
            default -> "closed";
        };
    }

    private void save(Order order) {
        String items = order.items().stream()
                .map(line -> line.quantity() + " " + line.sku())
                .collect(Collectors.joining(", "));
        db.sql("""
                INSERT INTO orders (id, buyer, items, amount, status) VALUES (?, ?, ?, ?, ?)
                ON DUPLICATE KEY UPDATE
                    items = VALUES(items), amount = VALUES(amount), status = VALUES(status)""")
                .params(order.id(), order.buyer(), items, order.amount(), statusOf(order))
                .update();
    }

    /** Done twice, this would give points away. */
    private void reward(Order order) {
        db.sql("INSERT INTO points VALUES (?, ?) ON DUPLICATE KEY UPDATE points = points + VALUES(points)")
                .params(order.buyer(), order.amount() / FEN_A_POINT)
                .update();
    }
}
