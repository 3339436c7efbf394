package lapse.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class ReadmeTest extends WithServer {
    private static String block(String language) throws IOException {
        return Pattern.compile("(?s)```" + language + "\n(.*?)```")
                .matcher(Files.readString(Path.of("README.md")))
                .results().findFirst().orElseThrow().group(1);
    }

    @Test
    void itsProgramPrintsWhatItSays() throws Exception {
        serve("");
        var java = new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path"),
                Files.writeString(folder.resolve("Main.java"), block("java")).toString());
        java.environment().clear();
        java.environment().put("LAPSE_URL", server.url());
        Process program = java.redirectErrorStream(true).start();
        try {
            int status = program.waitFor();
            assertEquals(block("text"), new String(program.getInputStream().readAllBytes(), UTF_8));
            assertEquals(0, status);
        } finally {
            program.destroyForcibly();
        }
    }

    @Test
    void itsDependencyIsThisArtifact() throws IOException {
        String coordinates = block("xml").replaceAll("</?dependency>", "").strip();
        assertTrue(Files.readString(Path.of("pom.xml")).contains(coordinates), coordinates);
    }
}
