package lapse.client;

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
    private final List<T> items;
    private final String next;
    private final Function<String, Page<T>> fetch;

    Page(List<T> items, String next, Function<String, Page<T>> fetch) {
        this.items = items;
        this.next = next;
        this.fetch = fetch;
    }

    public List<T> items() {
        return items;
    }

    /** The cursor of the next page, or null on the last. A short or empty page may have one. */
    public String next() {
        return next;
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
