package lapse.client;

/**
 * The fields of a request. Each setter returns the same object, and null leaves a field out.
 *
 * @param <S> the subclass
 */
public abstract class Input<S extends Input<S>> {
    private final Fields fields = new Fields();

    Input() {}

    @SuppressWarnings("unchecked")
    final S set(String name, Object value) {
        fields.with(name, value);
        return (S) this;
    }

    /** A copy, which later setters do not reach. */
    final Fields fields() {
        return fields.copy();
    }
}
