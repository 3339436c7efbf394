package lapse.client;

import java.util.List;

/** What the caller may do. The role is "read", "write" or "admin". */
public record Identity(
        String role, boolean keyRequired, List<String> namespaces, List<String> providers) {}
