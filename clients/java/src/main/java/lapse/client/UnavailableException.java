package lapse.client;

/**
 * A call got no verdict: the server was out of reach, overloaded or without its store, or the
 * thread was interrupted (and still is). It is never a refusal. The cause is the last failure.
 */
public final class UnavailableException extends LapseException {
    private static final long serialVersionUID = 1;

    private final boolean mayHaveApplied;

    UnavailableException(Throwable cause, boolean mayHaveApplied) {
        super("lapse is unavailable" + (mayHaveApplied ? ", and the call may have applied" : "")
                + ": " + cause, cause);
        this.mayHaveApplied = mayHaveApplied;
    }

    /**
     * True unless every attempt is known to have changed nothing. To find out, make the same call
     * with the same id later.
     */
    public boolean mayHaveApplied() {
        return mayHaveApplied;
    }
}
