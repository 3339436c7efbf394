package lapse.client;

import java.time.Duration;

/** What came back, from the server or from a proxy in front of it. */
record Reply(int status, String body, Duration retryAfter) {
    /** Returns the body of a success, and throws anything else. */
    String accept() {
        if (status / 100 == 2) {
            return body;
        }
        Problem problem = problem();
        if (problem == null) {
            var foreign = new LapseException("HTTP " + status
                    + " from something other than lapse; check the URL and any proxy", null);
            throw status >= 500 || status == 429 ? new UnavailableException(foreign, true) : foreign;
        }
        var refusal = new ProblemException(problem);
        throw switch (problem.code()) {
            case OVERLOADED, REQUEST_TIMEOUT -> new UnavailableException(refusal, false);
            default -> status == 503 ? new UnavailableException(refusal, true) : refusal;
        };
    }

    private Problem problem() {
        try {
            Problem problem = Json.read(body, Problem.class);
            return problem != null && problem.code() != null && problem.status() == status
                    ? problem : null;
        } catch (LapseException notJson) {
            return null;
        }
    }
}
