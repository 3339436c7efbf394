package lapse.client;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Handles the events of a pull subscription, on threads of its own. It leases only as many as it
 * can start at once, and extends each lease for as long as its handler runs. It outlasts any
 * outage, and stops by itself only if the server refuses to pull.
 */
public final class Worker implements AutoCloseable {
    private static final System.Logger LOG = System.getLogger(Worker.class.getName());
    private static final Duration PULL_WAIT = Duration.ofSeconds(30);
    private static final int CONCURRENCY_MAX = 1000; // The receipts that fit in one call.
    private static final int NOTE_CODE_POINTS_MAX = 256; // At most 1,024 bytes.

    private final Lapse lapse;
    private final String subscription;
    private final Duration lease;
    private final Duration grace;
    private final Consumer<Exception> onError;
    private final Handler handler;

    private final Semaphore room;
    private final Map<String, Job> jobs = new ConcurrentHashMap<>();
    private final Thread dispatcher = thread(this::run);
    private final ExecutorService handlers = Executors.newCachedThreadPool(Worker::thread);
    private final ScheduledExecutorService leaseKeeper =
            Executors.newSingleThreadScheduledExecutor(Worker::thread);
    private boolean stopping;
    private RuntimeException refusal;

    /** The work to do for an event, which may come twice or out of order. */
    @FunctionalInterface
    public interface Handler {
        /**
         * Returning confirms the event. After an exception it comes again, until it becomes a dead
         * letter. The thread is interrupted when the lease is lost, or a stop's grace runs out.
         */
        void handle(Delivery delivery) throws Exception;
    }

    private Worker(Builder settings, Handler handler) {
        lapse = settings.lapse;
        subscription = settings.subscription;
        lease = settings.lease;
        grace = settings.grace;
        onError = settings.onError;
        room = new Semaphore(settings.concurrency);
        this.handler = handler;
    }

    /** Takes no more events, and returns at once. Unlike {@link #close}, a handler may call it. */
    public synchronized void stop() {
        if (!stopping) {
            stopping = true;
            dispatcher.interrupt();
        }
    }

    /** Waits until the worker has stopped. If a refusal stopped it, that is thrown. */
    public void await() throws InterruptedException {
        dispatcher.join();
        if (refusal != null) {
            throw refusal;
        }
    }

    /** Stops, and waits until the running handlers have ended and the server has been told. */
    @Override
    public void close() {
        stop();
        try {
            dispatcher.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void run() {
        long periodMs = lease.dividedBy(4).toMillis();
        leaseKeeper.scheduleAtFixedRate(this::extend, periodMs, periodMs, TimeUnit.MILLISECONDS);
        try {
            while (!isStopping()) {
                dispatch();
            }
        } catch (InterruptedException stopped) {
            LOG.log(System.Logger.Level.DEBUG, "stopping");
        } catch (RuntimeException e) {
            refusal = e;
            report("cannot pull, so the worker stops", e);
        } finally {
            drain();
        }
    }

    private synchronized boolean isStopping() {
        return stopping;
    }

    private void dispatch() throws InterruptedException {
        room.acquire();
        int free = 1 + room.drainPermits();
        List<Delivery> deliveries = pull(free);
        room.release(free - deliveries.size());
        for (Delivery delivery : deliveries) {
            var job = new Job(delivery);
            jobs.put(delivery.receipt(), job);
            handlers.execute(job);
        }
    }

    private List<Delivery> pull(int limit) throws InterruptedException {
        try {
            return lapse.pullEvents(subscription, limit, PULL_WAIT, lease);
        } catch (UnavailableException e) {
            if (!isStopping()) {
                report("cannot pull", e);
                Thread.sleep(1000);
            }
            return List.of();
        }
    }

    /** One brief attempt, so that a stall leaves time for the next. */
    private void extend() {
        List<String> receipts = List.copyOf(jobs.keySet());
        if (receipts.isEmpty()) {
            return;
        }
        try {
            lapse.withOneAttempt(lease.dividedBy(4)).extendLeases(subscription, receipts, lease)
                    .stream().map(jobs::get).filter(Objects::nonNull).forEach(Job::lose);
        } catch (LapseException e) {
            report("cannot extend leases", e);
        }
    }

    private void drain() {
        stop();
        Thread.interrupted(); // That was the only interrupt that stop will send.
        handlers.shutdown();
        try {
            if (!handlers.awaitTermination(grace.toMillis(), TimeUnit.MILLISECONDS)) {
                jobs.values().forEach(Job::interrupt);
                handlers.awaitTermination(Long.MAX_VALUE, TimeUnit.MILLISECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            leaseKeeper.shutdown();
        }
    }

    private void report(String what, Exception cause) {
        onError.accept(new LapseException("subscription " + subscription + ": " + what, cause));
    }

    private static Thread thread(Runnable work) {
        return new Thread(work, "lapse-worker");
    }

    /** Makes a failure fit the server's limits: bounded, valid UTF-8, and without NUL. */
    private static String note(Exception failure) {
        int[] kept = failure.toString().codePoints()
                .filter(point -> point != 0 && Character.getType(point) != Character.SURROGATE)
                .limit(NOTE_CODE_POINTS_MAX).toArray();
        return new String(kept, 0, kept.length);
    }

    /** One delivery. An interrupt reaches its handler, and never the call that reports on it. */
    private final class Job implements Runnable {
        private final Delivery delivery;
        private Thread handling;
        private boolean interrupted;
        private volatile boolean lost;

        Job(Delivery delivery) {
            this.delivery = delivery;
        }

        @Override
        public void run() {
            try {
                settle(handle());
            } catch (LapseException e) {
                report("cannot report on event " + delivery.event().sequence(), e);
            } finally {
                room.release();
            }
        }

        private Exception handle() {
            try {
                runOn(Thread.currentThread());
                handler.handle(delivery);
                return null;
            } catch (Exception e) {
                return e;
            } finally {
                jobs.remove(delivery.receipt());
                runOn(null);
                Thread.interrupted();
            }
        }

        private void settle(Exception failure) {
            String event = "event " + delivery.event().sequence();
            if (lost) {
                report("the lease of " + event + " ended before its handler did", failure);
            } else if (failure == null) {
                lapse.ackEvents(subscription, List.of(delivery.receipt()));
            } else {
                report(event + " failed", failure);
                lapse.nackEvents(subscription, List.of(delivery.receipt()), null, note(failure));
            }
        }

        private synchronized void runOn(Thread thread) {
            handling = thread;
            if (interrupted) {
                interrupt();
            }
        }

        synchronized void interrupt() {
            interrupted = true;
            if (handling != null) {
                handling.interrupt();
            }
        }

        void lose() {
            if (!lost) {
                lost = true;
                interrupt();
            }
        }
    }

    /** A worker's settings. */
    public static final class Builder {
        private final Lapse lapse;
        private final String subscription;
        private int concurrency = 1;
        private Duration lease = Duration.ofSeconds(30);
        private Duration grace = Duration.ofSeconds(30);
        private Consumer<Exception> onError =
                e -> LOG.log(System.Logger.Level.WARNING, e.getMessage(), e.getCause());

        Builder(Lapse lapse, String subscription) {
            this.lapse = lapse;
            this.subscription = subscription;
        }

        /** How many handlers run at once: 1 by default. */
        public Builder concurrency(int concurrency) {
            Lapse.require(concurrency > 0 && concurrency <= CONCURRENCY_MAX,
                    "the concurrency must be from 1 to " + CONCURRENCY_MAX);
            this.concurrency = concurrency;
            return this;
        }

        /** How long a dead worker keeps an event from the others: 30 seconds by default. */
        public Builder lease(Duration lease) {
            Lapse.require(lease.toMillis() >= 100, "the lease must be at least 100 ms");
            this.lease = lease;
            return this;
        }

        /** How long handlers have to finish after a stop: 30 seconds by default. */
        public Builder grace(Duration grace) {
            this.grace = grace;
            return this;
        }

        /** Is told of each failure, from any thread, and must not throw. By default it logs. */
        public Builder onError(Consumer<Exception> onError) {
            this.onError = onError;
            return this;
        }

        public Worker start(Handler handler) {
            var worker = new Worker(this, Objects.requireNonNull(handler, "handler"));
            worker.dispatcher.start();
            return worker;
        }
    }
}
