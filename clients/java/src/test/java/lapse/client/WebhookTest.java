package lapse.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static lapse.client.Support.until;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.sun.net.httpserver.HttpServer;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class WebhookTest extends WithServer {
    // The test vector of the Standard Webhooks libraries.
    private static final String SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw";
    private static final long SIGNED_AT = 1614265330;
    private static final String BODY = "{\"test\": 2432232314}";
    private static final Map<String, String> HEADERS = Map.of(
            "webhook-id", "msg_p5jXN8AQM9LWM0D4loKWxJek",
            "webhook-timestamp", "1614265330",
            "webhook-signature", "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");

    private static final String OTHER_SECRET = "whsec_AAAAAAAAAAAAAAAAAAAAAA==";

    private record Post(UnaryOperator<String> header, byte[] body) {}

    @Test
    void theServersRequestVerifiesWithEitherSecret() throws Exception {
        BlockingQueue<Post> posts = new LinkedBlockingQueue<>();
        HttpServer shop = Support.listen(exchange -> {
            byte[] body = exchange.getRequestBody().readAllBytes();
            posts.add(new Post(exchange.getRequestHeaders()::getFirst, body));
            exchange.sendResponseHeaders(204, -1);
        });
        try {
            Lapse lapse = serve("[subscription shop]\nurl = %s\nsecret = %s\nprevious_secret = %s"
                    .formatted(Support.urlOf(shop), SECRET, OTHER_SECRET));
            until("it is subscribed", () -> !lapse.listSubscriptions(new Paging()).items().isEmpty());
            Order order = lapse.placeOrder(new OrderInput().id("订单"));
            Post post = posts.take();
            for (String secret : List.of(SECRET, OTHER_SECRET)) {
                Event event = new Webhook(secret).readEvent(post.header, post.body);
                assertEquals(order, event.order());
                assertEquals(1, event.sequence());
                assertNull(event.by());
            }
            lapse.asActor("李雷").cancelOrder(order.id(), null);
            post = posts.take();
            assertEquals("李雷", new Webhook(SECRET).readEvent(post.header, post.body).by());
        } finally {
            shop.stop(0);
        }
    }

    @Test
    void anyChangeFailsVerification() throws Throwable {
        verify(SECRET, 300, HEADERS, BODY).execute();
        unverified(verify(OTHER_SECRET, 0, HEADERS, BODY));
        unverified(verify(SECRET, 301, HEADERS, BODY));
        unverified(verify(SECRET, -301, HEADERS, BODY));
        unverified(verify(SECRET, 0, HEADERS, BODY + " "));
        HEADERS.forEach((name, value) -> {
            for (String other : Arrays.asList(null, "", "0" + value, value.replace('1', '2') + "x")) {
                var headers = new HashMap<>(HEADERS);
                headers.put(name, other);
                unverified(verify(SECRET, 0, headers, BODY));
            }
        });
    }

    private static Executable verify(
            String secret, long ageSeconds, Map<String, String> headers, String body) {
        Clock clock = Clock.fixed(Instant.ofEpochSecond(SIGNED_AT + ageSeconds), ZoneOffset.UTC);
        return () -> new Webhook(secret, clock).verify(headers::get, body.getBytes(UTF_8));
    }

    private static void unverified(Executable verification) {
        assertThrows(Webhook.UnverifiedException.class, verification);
    }
}
