package lapse.client;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/**
 * A constant with a name in the API. In a reply, a name that is newer than this client is read as
 * the enum's {@code UNKNOWN}.
 */
public interface Named {
    String name();

    /** The name on the wire, such as "sold_out". */
    @JsonValue
    default String apiName() {
        return name().toLowerCase(Locale.ROOT);
    }
}
