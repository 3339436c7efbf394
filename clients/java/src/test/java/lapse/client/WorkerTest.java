package lapse.client;

import static lapse.client.Support.PATIENCE;
import static lapse.client.Support.refused;
import static lapse.client.Support.until;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class WorkerTest extends WithServer {
    private static final Duration HOUR = Duration.ofHours(1);

    private final BlockingQueue<Exception> failures = new LinkedBlockingQueue<>();
    private final Semaphore started = new Semaphore(0);
    private Lapse lapse;
    private Worker worker;

    /** Starts a server whose subscription "w" has this many events waiting. */
    private Worker.Builder withEvents(int count) throws IOException {
        lapse = serve("");
        lapse.putSubscription("w", new SubscriptionInput().backoff(Duration.ofMillis(10)));
        for (int i = 0; i < count; i++) {
            lapse.placeOrder(new OrderInput().id("order-" + i));
        }
        return lapse.worker("w").lease(HOUR).onError(failures::add);
    }

    private void untilDelivered(int count) throws InterruptedException {
        until("all are confirmed", () -> lapse.getSubscription("w").delivered() == count);
    }

    @AfterEach
    void closeWorker() {
        worker.close();
    }

    @Test
    void itLeasesOnlyWhatItCanStart() throws Exception {
        var proceed = new CountDownLatch(1);
        worker = withEvents(20).concurrency(3).start(delivery -> {
            started.release();
            proceed.await();
        });
        started.acquire(3);
        List<Delivery> others = lapse.pullEvents("w", 100, Duration.ZERO, HOUR);
        assertEquals(17, others.size());
        lapse.nackEvents("w", others.stream().map(Delivery::receipt).toList(), null, null);
        proceed.countDown();
        untilDelivered(20);
        assertEquals(17, started.availablePermits());
    }

    @Test
    void anExceptionBringsTheEventAgain() throws Exception {
        var thrown = new IOException("\0\uD800" + "😀".repeat(1000));
        worker = withEvents(1).start(delivery -> {
            if (delivery.attempt() == 1) {
                throw thrown;
            }
        });
        untilDelivered(1);
        assertEquals(thrown, failures.take().getCause());
        assertEquals("java.io.IOException: " + "😀".repeat(235),
                lapse.getSubscription("w").lastError());
    }

    /** On a machine too busy to extend in time, the event comes again for another try. */
    @Test
    void aSlowHandlerKeepsItsLease() throws Exception {
        worker = withEvents(1).lease(Duration.ofSeconds(1)).start(delivery -> Thread.sleep(2000));
        untilDelivered(1);
    }

    @Test
    void aLostLeaseInterruptsItsHandler() throws Exception {
        var calls = new AtomicInteger();
        worker = withEvents(1).lease(Duration.ofSeconds(2)).start(delivery -> {
            if (calls.incrementAndGet() == 1) {
                lapse.rewindSubscription("w", 1);
                Thread.sleep(HOUR.toMillis());
            }
        });
        untilDelivered(1);
        assertTrue(failures.stream().anyMatch(e -> e.getMessage().contains("ended before")));
    }

    @Test
    void aStopLetsTheHandlerFinishAndTakesNoMore() throws Exception {
        var proceed = new CountDownLatch(1);
        worker = withEvents(2).grace(HOUR).start(delivery -> {
            started.release();
            proceed.await();
            Thread.sleep(100);
        });
        started.acquire();
        worker.stop();
        proceed.countDown();
        worker.await();
        assertEquals(1, lapse.getSubscription("w").delivered());
        assertEquals(1, lapse.pullEvents("w", 1, Duration.ZERO, HOUR).get(0).attempt());
        assertEquals(List.of(), List.copyOf(failures));
    }

    @Test
    void aHandlerThatOutlastsTheGraceIsInterruptedAndItsEventGivenBack() throws Exception {
        worker = withEvents(1).grace(Duration.ZERO).start(delivery -> {
            started.release();
            Thread.sleep(HOUR.toMillis());
        });
        started.acquire();
        worker.close();
        assertEquals(2, lapse.pullEvents("w", 1, PATIENCE, HOUR).get(0).attempt());
    }

    @Test
    void itOutlastsACrash() throws Exception {
        withEvents(3);
        server.kill();
        lapse = server.through().build();
        worker = lapse.worker("w").onError(failures::add).start(delivery -> started.release());
        assertInstanceOf(UnavailableException.class, failures.take().getCause());
        server.start();
        untilDelivered(3);
    }

    @Test
    void aRefusalStopsIt() throws Exception {
        worker = serve("").worker("nobody").onError(failures::add).start(delivery -> {});
        refused(ProblemCode.NOT_FOUND, worker::await);
        assertEquals(1, failures.size());
    }
}
