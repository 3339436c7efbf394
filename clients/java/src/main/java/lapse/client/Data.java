package lapse.client;

import com.fasterxml.jackson.annotation.JsonRawValue;
import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import java.io.IOException;
import java.io.StringWriter;

/** JSON as text, so every number has all of its digits. JSON's null is Java's null. */
@JsonDeserialize(using = Data.Reader.class)
public final class Data {
    @JsonValue
    @JsonRawValue
    private final String json;

    private Data(String json) {
        this.json = json;
    }

    /** Encodes a value with Jackson, in an order that is the same on every run. */
    public static Data of(Object value) {
        try {
            return value == null ? null : new Data(Json.DATA.writeValueAsString(value));
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException("cannot encode the data: " + e.getMessage(), e);
        }
    }

    /** Takes JSON that is already encoded, such as by a mapper of your own. */
    public static Data parse(String json) {
        return new Data(json).as(Data.class);
    }

    /** Decodes it with Jackson. Without a type of its own, a decimal becomes a BigDecimal. */
    public <T> T as(Class<T> type) {
        try {
            return Json.DATA.readValue(json, type);
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException("cannot decode the data: " + e.getMessage(), e);
        }
    }

    /** The JSON. */
    @Override
    public String toString() {
        return json;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Data data && json.equals(data.json);
    }

    @Override
    public int hashCode() {
        return json.hashCode();
    }

    /** Copies one value token by token, with numbers as they were spelt. */
    static final class Reader extends JsonDeserializer<Data> {
        @Override
        public Data deserialize(JsonParser in, DeserializationContext context) throws IOException {
            var text = new StringWriter();
            try (JsonGenerator out = Json.DATA.createGenerator(text)) {
                do {
                    if (in.currentToken().isNumeric()) {
                        out.writeNumber(in.getText());
                    } else {
                        out.copyCurrentEvent(in);
                    }
                } while (!out.getOutputContext().inRoot() && in.nextToken() != null);
            }
            return new Data(text.toString());
        }
    }
}
