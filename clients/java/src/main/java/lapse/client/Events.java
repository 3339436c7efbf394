package lapse.client;

/** Decodes the records that events carry. */
final class Events {
    private Events() {}

    /** Throws unless the kind is the first word of the event's type. */
    static <T> T recordOf(Event event, String kind, Class<T> type) {
        if (!event.type().apiName().startsWith(kind + ".")) {
            throw new IllegalStateException(event.type() + " carries no " + type.getSimpleName());
        }
        return Json.read(event.data().toString(), type);
    }
}
