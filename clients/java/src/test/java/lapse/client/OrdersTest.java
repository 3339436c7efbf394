package lapse.client;

import static lapse.client.Support.firstEvent;
import static lapse.client.Support.refused;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Charges, edits, part payments and actors, on a real server. */
class OrdersTest extends WithServer {
    private static final Instant NOW = Instant.now().truncatedTo(ChronoUnit.MILLIS);
    private static final Instant TOMORROW = NOW.plus(1, ChronoUnit.DAYS);
    private static final Line FROM_SALE = new Line("tea", 1).withSale("noon");
    private static final List<Line> TEA = List.of(new Line("tea", 2));
    private static final List<Charge> CHARGES =
            List.of(new Charge("shipping", 800), new Charge("coupon", -2000));

    private Lapse lapse;

    /** Starts a shop, and orders one tea from its sale at 1,000 and two at 1,200. */
    private Order placeCart() throws IOException {
        lapse = serve("");
        lapse.putStock("tea", new StockInput().onHand(10).price(1200).currency("EUR"));
        putNoon(2);
        return lapse.placeOrder(new OrderInput().id("cart").buyer("ann")
                .items(List.of(FROM_SALE, TEA.get(0))).charges(CHARGES));
    }

    private void putNoon(long quantity) {
        var items = List.of(new SaleItemInput("tea", quantity, 1000));
        lapse.putSale("noon", new SaleInput(Instant.EPOCH, TOMORROW, items).currency("EUR"));
    }

    @Test
    void aCartHasPricesAndCharges() throws IOException {
        Order order = placeCart();
        assertEquals("2200 EUR", order.amount() + " " + order.currency());
        assertEquals(CHARGES, order.charges());
        assertEquals(List.of(FROM_SALE.withPrice(1000L), TEA.get(0).withPrice(1200L)), order.items());
        refused(ProblemCode.CURRENCY_MISMATCH,
                () -> lapse.placeOrder(new OrderInput().items(TEA).currency("JPY")));

        lapse.payOrder("cart", "t", null);
        Refund refund = lapse.refundOrder("cart", "r", 2200, order.items()).refunds().get(0);
        assertEquals(order.items(), refund.restock());

        Order gift = lapse.placeOrder(new OrderInput().items(TEA).amount(0));
        assertEquals(Order.State.PAID, gift.state());
        assertNull(lapse.refundOrder(gift.id(), "r2", 0, gift.items()).refunds().get(0).transactionId());
    }

    @Test
    void anEditTellsAnEmptyListFromNone() throws IOException {
        Line kept = placeCart().items().get(0);
        Order order = lapse.editOrder("cart", new EditInput(1)
                .items(List.of(kept, new Line("tea", 3))).charges(null).reason("one more"));
        assertEquals(CHARGES, order.charges());
        Order.Transition step = order.history().get(1);
        assertEquals(List.of(2L, 2200L, 3400L, "one more"),
                List.of(step.version(), step.previousAmount(), step.amount(), step.reason()));
        assertEquals(List.of(Order.Transition.Changed.ITEMS, Order.Transition.Changed.AMOUNT),
                step.changed());
        assertEquals(order, firstEvent(lapse, EventType.ORDER_CHANGED).order());

        var stale = new EditInput(1).charges(order.charges());
        assertEquals(2, refused(ProblemCode.ORDER_CHANGED, () -> lapse.editOrder("cart", stale)).version());
        order = lapse.editOrder("cart", new EditInput(2).charges(List.of()));
        assertEquals(List.of(4600L, List.of()), List.of(order.amount(), order.charges()));
    }

    @Test
    void partsAddUpAndGoBackIfTheOrderLapses() throws IOException {
        placeCart();
        Order order = lapse.payOrderWith("cart",
                new PaymentInput("card").amount(300).part(true).currency("EUR").paidAt(NOW));
        assertEquals(List.of(Order.State.PENDING, 300L, NOW),
                List.of(order.state(), order.amountPaid(), order.payments().get(0).paidAt()));
        assertEquals(order, firstEvent(lapse, EventType.ORDER_PART_PAID).order());
        refused(ProblemCode.BELOW_PAID, () -> lapse.editOrder("cart", new EditInput(1).amount(299)));

        Refund refund = lapse.cancelOrder("cart", null).refunds().get(0);
        assertEquals("LAPSED 300", refund.reason() + " " + refund.amount());
    }

    @Test
    void oneChargePaysSeveralOrders() throws IOException {
        Instant from = placeCart().createdAt();
        lapse.placeOrder(new OrderInput().id("gone").items(TEA));
        lapse.cancelOrder("gone", null);
        List<String> ids = List.of("cart", "gone");
        refused(ProblemCode.AMOUNT_MISMATCH, () -> lapse.payOrders(new CombinedPaymentInput("t", 1, ids)));
        List<Order> orders = lapse.payOrders(new CombinedPaymentInput("t", 4600, ids)).orders();
        assertEquals(Order.State.PAID, orders.get(0).state());
        assertEquals(2400, orders.get(1).refunds().get(0).amount());

        assertEquals(List.of("gone REFUND_DUE", "cart PAID"),
                lapse.listPayments(new PaymentFilter().limit(1).from(from).to(TOMORROW)).stream()
                        .map(receipt -> receipt.order() + " " + receipt.state()).toList());
        assertEquals(2, lapse.listOrders(new OrderFilter().from(from).to(TOMORROW)).stream().count());
        assertEquals(0, lapse.listOrders(new OrderFilter().from(TOMORROW)).stream().count());
    }

    @Test
    void goodsWithoutACountReadAsZero() throws IOException {
        lapse = serve("");
        lapse.putStock("tea", new StockInput().tracked(false));
        lapse.placeOrder(new OrderInput().id("a").items(TEA));
        Stock tea = lapse.getStock("tea");
        assertEquals(List.of(false, 0L, 0L, 2L),
                List.of(tea.tracked(), tea.onHand(), tea.available(), tea.held()));
        refused(ProblemCode.IN_USE, () -> lapse.deleteStock("tea"));
        lapse.cancelOrder("a", null);
        lapse.deleteStock("tea");
        List<Event> events = lapse.listEvents(new EventFilter()).events();
        StockChange last = events.get(events.size() - 1).stock();
        assertTrue(last.deleted() && last.onHand() == 0);
    }

    @Test
    void editsChargesAndDeletionsOutlastALostReply() throws IOException {
        placeCart();
        lapse.putStock("cup", new StockInput().onHand(1));
        assertEquals(2, lossy().editOrder("cart", new EditInput(1).charges(List.of())).version());
        var charge = new CombinedPaymentInput("t", 3400, List.of("cart"));
        assertEquals(1, lossy().payOrders(charge).orders().get(0).payments().size());
        assertEquals("cup", lossy().deleteStock("cup").sku());
        assertEquals(2, server.requests().size());
    }

    private Lapse lossy() {
        return server.through(Server.LOST_REPLY).build();
    }

    @Test
    void theEventsOfASaleCarryIt() throws IOException {
        placeCart();
        lapse.asActor("ann").pauseSale("noon");
        lapse.resumeSale("noon");
        putNoon(3);
        Event paused = firstEvent(lapse, EventType.SALE_PAUSED);
        assertEquals("ann PAUSED", paused.by() + " " + paused.sale().state());
        assertEquals(Sale.State.LIVE, firstEvent(lapse, EventType.SALE_RESUMED).sale().state());
        assertEquals(3, firstEvent(lapse, EventType.SALE_CHANGED).sale().items().get(0).quantity());
    }

    @Test
    void anActorIsRecordedAsItIsSpelt() throws IOException {
        String key = "k".repeat(32);
        String name = " 李雷 a+b/50%25 ";
        serve("[key desk]\nrole = admin\nonly = orders, refunds\nsecret = " + key);
        lapse = Lapse.builder(server.url()).key(key).build();
        Lapse agent = lapse.asActor(name).inNamespace("default");
        assertEquals(List.of(Identity.Only.ORDERS, Identity.Only.REFUNDS), lapse.getIdentity().only());

        lapse.placeOrder(new OrderInput().id("a").amount(5));
        var step = agent.extendOrderWith("a", new ExtendInput(TOMORROW).reason("asked")).history().get(1);
        assertEquals(List.of("desk/" + name, "asked", TOMORROW),
                List.of(step.by(), step.reason(), step.expiresAt()));
        assertEquals("desk", agent.asActor(null).payOrder("a", "t", null).history().get(2).by());
        var batch = new Batch();
        batch.refundOrderWith("a", new RefundInput("r", 5).note("broken"));
        agent.batch(batch);
        assertEquals(List.of("DUE desk/" + name + " broken", "FAILED desk no account"),
                lapse.resolveRefund("r", Refund.State.FAILED, "no account").history().stream()
                        .map(each -> each.state() + " " + each.by() + " " + each.note()).toList());

        assertEquals("Lapse-Actor", refused(ProblemCode.INVALID_REQUEST,
                () -> lapse.asActor("a\nb").placeOrder(new OrderInput())).field());
    }
}
