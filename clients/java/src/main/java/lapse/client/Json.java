package lapse.client;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import java.io.IOException;

/** The two dialects of JSON: the API's, and that of the caller's own data. */
final class Json {
    static final ObjectMapper API = common()
            .addModule(Durations.module())
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .enable(DeserializationFeature.READ_UNKNOWN_ENUM_VALUES_USING_DEFAULT_VALUE)
            .build();

    /** The server knows a repeat by its spelling, and Map.of has another order in each JVM. */
    static final ObjectMapper DATA = common()
            .enable(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS)
            .enable(MapperFeature.SORT_PROPERTIES_ALPHABETICALLY)
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .build();

    private static final int DATA_BYTES_MAX = 65_536;

    private Json() {}

    static byte[] write(Object value) {
        try {
            return API.writeValueAsBytes(value);
        } catch (IOException e) {
            throw new LapseException("cannot encode the request", e);
        }
    }

    static <T> T read(String json, Class<T> type) {
        return read(json, API.constructType(type));
    }

    static <T> T read(String json, JavaType type) {
        try {
            return API.readValue(json, type);
        } catch (IOException e) {
            throw new LapseException("cannot decode a " + type.getRawClass().getSimpleName(), e);
        }
    }

    /** Whatever the server accepted as data must be readable, or one event would block the log. */
    private static JsonMapper.Builder common() {
        var limits = StreamReadConstraints.builder()
                .maxNumberLength(DATA_BYTES_MAX).maxNameLength(DATA_BYTES_MAX).build();
        return JsonMapper.builder(JsonFactory.builder().streamReadConstraints(limits).build())
                .addModule(new JavaTimeModule())
                .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
                .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
    }
}
