package lapse.client;

import java.time.Duration;
import java.util.Arrays;

/**
 * One call of the API.
 *
 * @param path escaped
 * @param once whether a repeat could undo or misreport the first attempt
 */
record Call(String method, String path, Fields query, Object body, boolean once) {
    /** Puts each id, escaped, in the place of a %s. */
    static Call of(String method, String route, String... ids) {
        String path = route.formatted(Arrays.stream(ids).map(Fields::escape).toArray());
        return new Call(method, path, new Fields(), null, false);
    }

    Call withQuery(Fields fields) {
        return new Call(method, path, fields, body, once);
    }

    Call withBody(Fields fields) {
        return new Call(method, path, query, fields, once);
    }

    Call onceIf(boolean unsafe) {
        return new Call(method, path, query, body, unsafe);
    }

    /** The call for a later page of a list. Only the first page waits. */
    Call pageAfter(String cursor) {
        return withQuery(query.copy().with("after", cursor).with("wait", null).with("while", null));
    }

    String target() {
        return path + query.toQuery();
    }

    /** How long the server may hold back its reply. */
    Duration held() {
        return (body instanceof Fields fields && fields.has("wait") ? fields : query).waitAskedFor();
    }
}
