package lapse.client;

/** The server refused a call. Branch on {@link #code}. */
public final class ProblemException extends LapseException {
    private static final long serialVersionUID = 1;

    private final Problem problem;

    ProblemException(Problem problem) {
        super(problem.code().apiName() + ": " + problem.detail(), null);
        this.problem = problem;
    }

    public ProblemCode code() {
        return problem.code();
    }

    public Problem problem() {
        return problem;
    }
}
