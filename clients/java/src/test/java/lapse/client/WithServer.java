package lapse.client;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** Each test may start one server, which ends with it. */
abstract class WithServer {
    @TempDir
    Path folder;
    Server server;

    Lapse serve(String config) throws IOException {
        server = new Server(folder, config);
        return server.client();
    }

    @AfterEach
    void stopServer() {
        if (server != null) {
            server.close();
        }
    }
}
