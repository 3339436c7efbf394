package lapse.client;

/** Pages through a list that has no filters. */
public final class Paging extends Filter<Paging> {
    <F extends Filter<F>> F copyTo(F filter) {
        Fields fields = fields();
        return filter.set("limit", fields.get("limit")).set("after", fields.get("after"));
    }
}
