package lapse.client;

import com.fasterxml.jackson.annotation.JsonAlias;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Part of a list.
 *
 * @param <T> the kind of item
 */
public final class Page<T> {
    private final Slice<T> slice;
    private final Function<String, Page<T>> fetch;

    record Slice<T>(
            @JsonAlias({"stock", "orders", "refunds", "sales", "tasks", "subscriptions", "dead"})
            List<T> items,
            String next) {}

    Page(Slice<T> slice, Function<String, Page<T>> fetch) {
        this.slice = slice;
        this.fetch = fetch;
    }

    public List<T> items() {
        return slice.items();
    }

    /** The cursor of the next page, or null on the last. A short or empty page may have one. */
    public String next() {
        return slice.next();
    }

    /** The items of this page and of all that follow, which are fetched as they are needed. */
    public Stream<T> stream() {
        return Stream.iterate(this, Objects::nonNull, Page::following)
                .flatMap(page -> page.items().stream());
    }

    private Page<T> following() {
        return next() == null ? null : fetch.apply(next());
    }
}
