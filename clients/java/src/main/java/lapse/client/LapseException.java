package lapse.client;

/** A call that failed. Its subclasses tell a refusal from an outage. */
public class LapseException extends RuntimeException {
    private static final long serialVersionUID = 1;

    LapseException(String message, Throwable cause) {
        super(message, cause);
    }
}
