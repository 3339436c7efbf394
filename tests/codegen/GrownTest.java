package lapse.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Joins the client's tests in a copy that is generated after grow(), in changes.mjs. */
class GrownTest {
    private final List<String> sent = new CopyOnWriteArrayList<>();
    private HttpServer server;

    /** A client that gets these replies, and then loses every reply. */
    private Lapse scripted(String... replies) throws IOException {
        server = Support.listen(exchange -> {
            try (exchange) {
                String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
                sent.add((exchange.getRequestMethod() + " " + exchange.getRequestURI() + " " + body)
                        .strip().replace('"', '\''));
                if (sent.size() <= replies.length) {
                    exchange.sendResponseHeaders(200, 0);
                    exchange.getResponseBody()
                            .write(replies[sent.size() - 1].replace('\'', '"').getBytes(UTF_8));
                }
            }
        });
        return Lapse.builder(Support.urlOf(server)).build();
    }

    @AfterEach
    void stop() {
        if (server != null) {
            server.stop(0);
        }
    }

    @Test
    void fields() throws IOException {
        Lapse lapse = scripted("""
                {'state': 'gift_wrapped', 'ribbon': {'line_1': 'Ann', 'default': true}, 'ribbon_fee': 0,
                 'wrapping': 'red-silk', 'items': [{'sku': 'tea', 'quantity': 2, 'grams': 7}]}""", "{}");
        Order order = lapse.placeOrder(
                new OrderInput().ribbon(new Ribbon("Bo")).wrapping(Order.Wrapping.RED_SILK));
        assertEquals(Order.State.GIFT_WRAPPED, order.state());
        assertEquals(new Ribbon("Ann").withDefault(true), order.ribbon());
        assertEquals(List.of(0L, 7L), List.of(order.ribbonFee(), order.items().get(0).grams()));

        lapse.placeOrder(new OrderInput().items(order.items()));
        assertEquals(List.of(
                "POST /v1/orders {'ribbon':{'line_1':'Bo'},'wrapping':'red-silk'}",
                "POST /v1/orders {'items':[{'sku':'tea','quantity':2}]}"), sent);
    }

    @Test
    void write() throws IOException {
        Lapse lapse = scripted("{'state': 'open'}", "{'responses': [{'status': 201, 'body': {'id': 'h'}}]}");
        var input = new PackHamperInput(List.of(new Line("tea", 1))).keep(Duration.ofSeconds(1));
        assertEquals(Hamper.State.OPEN, lapse.packHamper("a/b", input).state());
        assertEquals("POST /v1/orders/a%2Fb/hampers {'lines':[{'sku':'tea','quantity':1}],'keep':'1000ms'}",
                sent.get(0));

        var batch = new Batch();
        var result = batch.packHamper("a", input);
        lapse.batch(batch);
        assertEquals("h", result.get().id());

        // It has no id, so it is not sent again after a lost reply.
        assertThrows(UnavailableException.class, () -> lapse.packHamper("a", input));
        assertEquals(3, sent.size());
    }

    @Test
    void list() throws IOException {
        Lapse lapse = scripted(
                "{'hampers': [{'id': 'h1'}], 'next': 'n'}", "{'hampers': [{'id': 'h2'}], 'next': null}");
        var filter = new HamperFilter().state(Hamper.State.PACKED).minGrams(0).skus("a", "b");
        assertEquals(List.of("h1", "h2"), lapse.listHampers(filter).stream().map(Hamper::id).toList());
        assertEquals("GET /v1/hampers?state=packed&min_grams=0&skus=a%2Cb&after=n", sent.get(1));
    }

    @Test
    void event() {
        Event event = Json.read("{\"type\": \"hamper.packed\", \"data\": {\"id\": \"h\"}}", Event.class);
        assertEquals("h", event.hamper().id());
    }
}
