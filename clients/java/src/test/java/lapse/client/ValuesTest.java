package lapse.client;

import static lapse.client.Support.refused;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class ValuesTest extends WithServer {
    record Cart(long userId, BigDecimal total, Instant seenAt) {}

    @Test
    void idsStayText() throws IOException {
        Lapse lapse = serve("");
        for (String id : List.of("a/b", "a b+c", "50%25", "%s", "?x=1&y#z", "{订单}", "...")) {
            lapse.placeOrder(new OrderInput().id(id).buyer(id));
            assertEquals(id, lapse.getOrder(id).id());
            assertEquals(id, lapse.listOrders(new OrderFilter().buyer(id)).items().get(0).id());
        }
    }

    @Test
    void dotsAndEmptyIdsReachNoOtherRoute() throws IOException {
        Lapse lapse = serve("");
        lapse.putSubscription("dead", new SubscriptionInput());
        for (String id : List.of(".", "..", "")) {
            refused(ProblemCode.NOT_FOUND, () -> lapse.getOrder(id));
            refused(ProblemCode.NOT_FOUND, () -> lapse.refundOrder(id, "r", 1, List.of()));
            refused(ProblemCode.NOT_FOUND, () -> lapse.listDeadLetters(id, new Paging()));
        }
        assertEquals("id", refused(ProblemCode.INVALID_REQUEST,
                () -> lapse.placeOrder(new OrderInput().id(".."))).field());
    }

    @Test
    void numbersInDataStayExact() throws IOException {
        Lapse lapse = serve("");
        String json = "{\"id\":9223372036854775807,\"price\":19.90,\"odd\":[-0,1e99999999999,"
                + "9".repeat(2000) + ",{},null]}";
        lapse.placeOrder(new OrderInput().id("a").data(Data.parse(json)));
        Order order = lapse.listEvents(new EventFilter()).events().get(0).order();
        assertEquals(json, order.data().toString());

        var cart = new Cart(9007199254740993L, new BigDecimal("19.90"), Instant.EPOCH);
        Data data = lapse.placeOrder(new OrderInput().id("b").data(cart)).data();
        assertEquals(cart, data.as(Cart.class));
        assertEquals(Map.of("userId", cart.userId(), "total", cart.total(),
                "seenAt", "1970-01-01T00:00:00Z"), data.as(Map.class));
        assertNull(lapse.placeOrder(new OrderInput().id("c").data(null)).data());
    }

    @Test
    void aRepeatIsKnownWhateverTheOrderOfItsMap() throws IOException {
        Lapse lapse = serve("");
        var map = new TreeMap<>(Map.of("a", 1, "b", 2));
        assertEquals(lapse.placeOrder(new OrderInput().id("a").data(map)), lapse.placeOrder(
                new OrderInput().id("a").data(new LinkedHashMap<>(map.descendingMap()))));
    }

    @Test
    void dataIsOneJsonValue() {
        for (String json : List.of("", "{", "1, \"amount\": 1", "{} {}")) {
            assertThrows(IllegalArgumentException.class, () -> Data.parse(json), json);
        }
    }

    @Test
    void durationsRoundUp() {
        assertEquals("1ms", Durations.format(Duration.ofNanos(1)));
        assertEquals("1000ms", Durations.format(Duration.ofSeconds(1)));
    }

    @Test
    void whatANewerServerAddsIsTolerated() {
        assertEquals(EventType.UNKNOWN,
                Json.read("{\"type\": \"order.shipped\", \"extra\": 1}", Event.class).type());
        refused(ProblemCode.UNKNOWN,
                new Reply(409, "{\"status\": 409, \"code\": \"new\"}", Duration.ZERO)::accept);
    }

    @Test
    void keysAndNamespacesAreSent() throws IOException {
        String key = "k".repeat(32);
        Lapse keyless = serve("[namespace other]\n[key shop]\nrole = write\nsecret = " + key);
        refused(ProblemCode.UNAUTHORIZED, keyless::getIdentity);
        Lapse lapse = Lapse.builder(server.url() + "/").key(key).namespace("other").build();
        lapse.putStock("tea", new StockInput().onHand(1));
        refused(ProblemCode.NOT_FOUND, () -> lapse.inNamespace("default").getStock("tea"));
        assertEquals(1, lapse.getStock("tea").onHand());
        refused(ProblemCode.FORBIDDEN, () -> lapse.endSale("noon"));
    }

    @Test
    void badSettingsAreRefusedWithoutBeingShown() {
        for (Executable setting : List.<Executable>of(
                () -> Lapse.builder("localhost:7700"),
                () -> Lapse.builder("http://shop:hush@localhost"),
                () -> Lapse.builder("http://localhost?key=hush"),
                () -> Lapse.builder("http://localhost").key("hush\n"),
                () -> Lapse.builder("http://localhost").attempts(0),
                () -> new Webhook("whsec_hush"),
                () -> new Webhook("whsec_hush, not Base64 but long enough"))) {
            String message = assertThrows(IllegalArgumentException.class, setting).getMessage();
            assertFalse(message.contains("hush"), message);
        }
    }
}
