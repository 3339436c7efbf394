package lapse.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Sends a call until the server answers it, or until another attempt would not be safe. */
record Transport(
        HttpClient http, String baseUrl, String key, String namespace, String actor,
        int attempts, Duration timeout) {

    private static final long PAUSE_MS_FIRST = 200;
    private static final long PAUSE_MS_MAX = 10_000;

    Transport inNamespace(String name) {
        return new Transport(http, baseUrl, key, name, actor, attempts, timeout);
    }

    Transport asActor(String name) {
        return new Transport(http, baseUrl, key, namespace, name, attempts, timeout);
    }

    Transport withOneAttempt(Duration limit) {
        return new Transport(http, baseUrl, key, namespace, actor, 1, limit);
    }

    /** Returns the body of a success. */
    String send(Call call) {
        HttpRequest request = request(call);
        boolean writes = !call.method().equals("GET");
        boolean mayHaveApplied = false;
        for (int attempt = 1; ; attempt++) {
            Duration retryAfter = Duration.ZERO;
            try {
                Reply reply = attempt(request, timeout.plus(call.held()));
                retryAfter = reply.retryAfter();
                return reply.accept();
            } catch (UnavailableException e) {
                mayHaveApplied |= writes && e.mayHaveApplied();
                if (attempt == attempts || call.once() && mayHaveApplied
                        || !pause(attempt, retryAfter)) {
                    throw new UnavailableException(e.getCause(), mayHaveApplied);
                }
            }
        }
    }

    private HttpRequest request(Call call) {
        var request = HttpRequest.newBuilder(URI.create(baseUrl + call.target()))
                .method(call.method(), call.body() == null
                        ? BodyPublishers.noBody()
                        : BodyPublishers.ofByteArray(Json.write(call.body())))
                .header("Content-Type", "application/json");
        if (key != null) {
            request.header("Authorization", "Bearer " + key);
        }
        if (namespace != null) {
            request.header("Lapse-Namespace", namespace);
        }
        if (actor != null && !actor.isEmpty()) {
            request.header("Lapse-Actor", Fields.escape(actor));
        }
        return request.build();
    }

    /** HttpRequest's own timeout ends with the headers, and would let a body stall for ever. */
    private Reply attempt(HttpRequest request, Duration limit) {
        var pending = http.sendAsync(request, BodyHandlers.ofString(UTF_8));
        try {
            HttpResponse<String> response = pending.get(limit.toMillis(), TimeUnit.MILLISECONDS);
            long seconds = response.headers().firstValue("Retry-After")
                    .filter(text -> text.matches("\\d{1,9}")).map(Long::parseLong).orElse(0L);
            return new Reply(response.statusCode(), response.body(), Duration.ofSeconds(seconds));
        } catch (ExecutionException e) {
            boolean neverSent = e.getCause() instanceof ConnectException
                    || e.getCause() instanceof HttpConnectTimeoutException;
            throw new UnavailableException(e.getCause(), !neverSent);
        } catch (TimeoutException e) {
            throw new UnavailableException(e, true);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new UnavailableException(e, true);
        } finally {
            pending.cancel(true);
        }
    }

    /**
     * Doubles with each attempt. Up to half more is added at random, so that clients which failed
     * together do not all come back together. Returns false if the thread is interrupted.
     */
    private static boolean pause(int attempt, Duration atLeast) {
        long doubled = PAUSE_MS_FIRST << Math.min(attempt - 1, 16);
        long ms = Math.min(Math.max(doubled, atLeast.toMillis()), PAUSE_MS_MAX);
        try {
            Thread.sleep(ms + ThreadLocalRandom.current().nextLong(ms / 2));
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    /** Leaves out the key. */
    @Override
    public String toString() {
        return baseUrl;
    }
}
