package lapse.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.function.Executable;

final class Support {
    /** How long anything may take before it counts as a hang. It says nothing about speed. */
    static final Duration PATIENCE = Duration.ofMinutes(1);

    private Support() {}

    static Problem refused(ProblemCode code, Executable call) {
        ProblemException refusal = assertThrows(ProblemException.class, call);
        assertEquals(code, refusal.code(), refusal.getMessage());
        return refusal.problem();
    }

    static Event firstEvent(Lapse lapse, EventType type) {
        return lapse.listEvents(new EventFilter().types(type).waitUpTo(PATIENCE)).events().get(0);
    }

    static void until(String what, BooleanSupplier happened) throws InterruptedException {
        long start = System.nanoTime();
        while (!happened.getAsBoolean()) {
            assertTrue(System.nanoTime() - start < PATIENCE.toNanos(), "gave up until " + what);
            Thread.sleep(10);
        }
    }

    static HttpServer listen(HttpHandler handler) throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/", handler);
        server.setExecutor(work -> new Thread(work).start());
        server.start();
        return server;
    }

    static String urlOf(HttpServer server) {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }
}
