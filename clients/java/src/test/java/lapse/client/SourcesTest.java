package lapse.client;

import static lapse.client.Support.refused;
import static lapse.client.Support.until;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Watches and outboxes, on a listener that never greets them as a database would. */
class SourcesTest extends WithServer {
    private static final String SECTIONS = """
            [watch NAME]
            url = mysql://shop@127.0.0.1:PORT/NAME
            timeout = 100ms
            query = SELECT id, at FROM orders
            [outbox NAME]
            url = mysql://shop@127.0.0.1:PORT/NAME
            timeout = 100ms
            """;

    private HttpServer database;
    private Lapse lapse;

    @BeforeEach
    void start() throws IOException {
        database = Support.listen(HttpExchange::close);
        String sections = SECTIONS.replace("PORT", String.valueOf(database.getAddress().getPort()));
        lapse = serve(sections.replace("NAME", "a") + sections.replace("NAME", "b"));
    }

    @AfterEach
    void stopDatabase() {
        database.stop(0);
    }

    @Test
    void watchesAndOutboxesAreRead() throws InterruptedException {
        until("both fail", () -> lapse.getWatch("b").state() == Watch.State.FAILING
                && lapse.getOutbox("b").state() == Outbox.State.FAILING);
        List<Watch> watches = lapse.listWatches(new WatchFilter().limit(1)).stream().toList();
        assertEquals(List.of("a", "b"), watches.stream().map(Watch::name).toList());
        assertNotNull(watches.get(1).lastErrorAt());
        assertNull(watches.get(1).lastPassAt());
        assertEquals(List.of("a", "b"),
                lapse.listOutboxes(new OutboxFilter().limit(1)).stream().map(Outbox::name).toList());
        refused(ProblemCode.NOT_FOUND, () -> lapse.getWatch("c"));
    }

    @Test
    void pausingAndResumingAWatchOutlastALostReply() {
        assertEquals(Watch.State.PAUSED,
                server.through(Server.LOST_REPLY).build().pauseWatch("a").state());
        assertEquals(2, server.requests().size());
        assertFalse(server.through(Server.LOST_REPLY).build().resumeWatch("a").paused());
        assertEquals(2, server.requests().size());
    }

    @Test
    void anOutboxEventCarriesTheRefusedRow() {
        OutboxRefusal row = Json.read("""
                {"type": "outbox.refused",
                 "data": {"outbox": "shop", "row_id": 9007199254740993, "status": 404}}
                """, Event.class).outbox();
        assertEquals(List.of("shop", 9007199254740993L, 404L),
                List.of(row.outbox(), row.rowId(), row.status()));
    }
}
