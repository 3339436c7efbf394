package lapse.client;

import java.time.Duration;

/** Pages through a buyer's orders in a sale. */
public final class BuyerFilter extends Filter<BuyerFilter> {
    /** Holds back the reply until the newest order changes state; at most 5 minutes. */
    public BuyerFilter waitUpTo(Duration wait) {
        return set("wait", wait);
    }

    /** The state to wait out: the one it has now, by default. */
    public BuyerFilter whileState(Order.State state) {
        return set("while", state);
    }
}
