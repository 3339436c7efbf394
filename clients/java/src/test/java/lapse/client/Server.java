package lapse.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The real binary, run for one test, with a proxy that records requests and can spoil them. */
final class Server implements AutoCloseable {
    static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    static final Fault OVERLOADED =
            answer(503, "{\"status\": 503, \"code\": \"overloaded\", \"detail\": \"Try again.\"}");
    /** The server does the work, and then the connection breaks. */
    static final Fault LOST_REPLY = (exchange, forward) -> {
        forward.get();
        exchange.close();
    };
    /** The headers arrive, and the body never does. */
    static final Fault STALL = (exchange, forward) -> {
        exchange.sendResponseHeaders(200, 100);
        exchange.getResponseBody().flush();
    };

    private final List<Request> requests = new CopyOnWriteArrayList<>();
    private final Queue<Fault> faults = new ConcurrentLinkedQueue<>();
    private final Path folder;
    private final HttpServer proxy;
    private Process process;
    private volatile String url;

    record Request(String method, URI uri, String body) {}

    interface Fault {
        void play(HttpExchange exchange, Supplier<HttpResponse<String>> forward) throws IOException;
    }

    Server(Path folder, String config) throws IOException {
        this.folder = folder;
        Files.writeString(folder.resolve("lapse.ini"), config);
        start();
        proxy = Support.listen(this::relay);
    }

    static Fault answer(int status, String body) {
        return (exchange, forward) -> respond(exchange, status, body);
    }

    void start() throws IOException {
        Path binary = Path.of(System.getenv().getOrDefault("LAPSE_BIN", "../../build/lapse"));
        var builder = new ProcessBuilder(binary.toAbsolutePath().toString(), "serve", "--sandbox",
                "--listen", "127.0.0.1:0", "--store", "store", "--config", "lapse.ini");
        builder.environment().clear();
        process = builder.directory(folder.toFile()).start();

        BufferedReader log = process.errorReader();
        Matcher listening = Pattern.compile("listening on (http://[\\d.:]+)").matcher("");
        var seen = new StringBuilder();
        while (!listening.reset(seen).find()) {
            seen.append(Objects.requireNonNull(log.readLine(), "lapse did not start:\n" + seen));
        }
        url = listening.group(1);
    }

    void kill() {
        process.destroyForcibly().onExit().join();
    }

    String url() {
        return url;
    }

    Lapse client() {
        return Lapse.builder(url).httpClient(HTTP).build();
    }

    /** For a client of the proxy, whose next requests meet these faults. */
    Lapse.Builder through(Fault... next) {
        requests.clear();
        faults.addAll(List.of(next));
        return Lapse.builder(Support.urlOf(proxy)).attempts(3);
    }

    List<Request> requests() {
        return requests;
    }

    @Override
    public void close() {
        proxy.stop(0);
        kill();
    }

    private void relay(HttpExchange exchange) throws IOException {
        String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
        requests.add(new Request(exchange.getRequestMethod(), exchange.getRequestURI(), body));
        HttpRequest request = HttpRequest.newBuilder(URI.create(url + exchange.getRequestURI()))
                .method(exchange.getRequestMethod(), BodyPublishers.ofString(body)).build();
        Objects.<Fault>requireNonNullElse(faults.poll(), Server::pass)
                .play(exchange, () -> HTTP.sendAsync(request, BodyHandlers.ofString()).join());
    }

    private static void pass(HttpExchange exchange, Supplier<HttpResponse<String>> forward)
            throws IOException {
        HttpResponse<String> response = forward.get();
        respond(exchange, response.statusCode(), response.body());
    }

    private static void respond(HttpExchange exchange, int status, String body) throws IOException {
        try (exchange) {
            exchange.getResponseHeaders().add("Location", "/healthz");
            exchange.sendResponseHeaders(status, 0);
            exchange.getResponseBody().write(body.getBytes(UTF_8));
        }
    }
}
