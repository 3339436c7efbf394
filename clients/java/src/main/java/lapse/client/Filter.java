package lapse.client;

/**
 * Where a list starts and how long its pages are.
 *
 * @param <S> the subclass
 */
public abstract class Filter<S extends Filter<S>> extends Input<S> {
    Filter() {}

    /** 100 by default; at most 1,000. */
    public final S limit(int limit) {
        return set("limit", limit);
    }

    /** The {@link Page#next} of an earlier page. */
    public final S after(String cursor) {
        return set("after", cursor);
    }
}
