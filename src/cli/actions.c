/* The table of commands, with their actions and flags. */
#include "base/parts.h"
#include "cli/client/run.h"
#include "cli/commands.h"
#include "cli/demo/demo.h"
#include "cli/import/import.h"

/* clang-format off */
#define FLAG(flag, placeholder, request_field, how, ...) \
    {.name = (flag), .value = (placeholder), .field = (request_field), .kind = FLAG_##how, .help = __VA_ARGS__}
#define NEEDED              .is_required = true
#define SUBJECT(name, help) FLAG(name, NULL, "{}", TEXT, help, NEEDED)
#define TOPIC               FLAG("--topic", "TOPIC", "topic", TEXT, "A label for routing its events")
#define DATA                FLAG("--data", "JSON", "data", JSON, "Kept, and carried by its events")
#define TIME_HELP           ": a time, now, or +15m"

#define EXPORT IF_BUILT(LAPSE_WITH_CSV, run_export)

const struct flag client_flags[] = {
    FLAG("--url", "URL", NULL, TEXT, "The server; http://127.0.0.1:7700 by default", .variable = "LAPSE_URL"),
    FLAG("--namespace", "NAME", NULL, TEXT, "The namespace, if not the default one", .variable = "LAPSE_NAMESPACE"),
    FLAG("--json", NULL, NULL, SWITCH, "Print the API's JSON, a record to a line"),
    FLAG("--timezone", "ZONE", NULL, TEXT, "For times shown, and those given without a zone", .variable = "LAPSE_TIMEZONE"),
    FLAG("--currency", "CODE", NULL, TEXT, "Of prices and new orders; CNY by default", .variable = "LAPSE_CURRENCY"),
    FLAG("--timeout", "DURATION", NULL, TEXT, "The longest wait for an answer; 1m by default"),
    {0},
};

static const struct flag list_flags[] = {
    FLAG("--limit", "N", NULL, INTEGER, "Stop after this many; a table stops at 50"),
    FLAG("--all", NULL, NULL, SWITCH, "Show them all, as --json does"),
    {0},
};

static const struct flag import_flags[] = {
    FLAG("--dry-run", NULL, NULL, SWITCH, "Check everything, and change nothing"),
    FLAG("--column", "FIELD=HEADING", NULL, PAIRS, "Where a field is; FIELD= ignores it"),
    FLAG("--encoding", "NAME", NULL, TEXT, "The file's, if not UTF-8: gbk, big5, utf-16, cp1252"),
    FLAG("--decimal", "point|comma", NULL, TEXT, "The decimal mark, for numbers such as 1,200"),
    FLAG("--money", "major|minor", NULL, TEXT, "Whether money is in yuan (dollars) or fen (cents)"),
    {0},
};

static const struct flag the_sku[] = {SUBJECT("SKU", "The SKU"), {0}};

static const struct action stock_actions[] = {
    {"list", "List the SKUs", run_list, "GET", "/v1/stock", .flags = list_flags, .example = "--all"},
    {"show", "Show one SKU", run_call, "GET", "/v1/stock/{}", the_sku, .example = "tea"},
    {"set", "Create a SKU, or set its count, name or price", run_call, "PUT", "/v1/stock/{}", the_sku,
     FLAGS(FLAG("ON_HAND", NULL, "on_hand", INTEGER, "The units on hand, including those that are held"),
           FLAG("--name", "TEXT", "name", TEXT, "Its name"),
           FLAG("--price", "MONEY", "price", MONEY, "Its price, such as 19.99"),
           FLAG("--expect", "N", "expected_on_hand", INTEGER, "Refuse unless this many are on hand now"),
           FLAG("--as-of-sold", "N", "as_of_sold", INTEGER, "`sold` when it was counted; later sales are subtracted")),
     .example = "tea 100 --name \"Green tea\" --price 19.99"},
    {"adjust", "Add or remove units", run_call, "POST", "/v1/stock/{}/adjustments", the_sku,
     FLAGS(FLAG("DELTA", NULL, "delta", INTEGER, "How many, such as 20 or -3", NEEDED),
           FLAG("--reason", "TEXT", "reason", TEXT, "Why"),
           FLAG("--id", "ID", "id", NEW_ID, "Applied once, however often the command is run")),
     .example = "tea -3 --reason damaged"},
    {"import", "Set the stock from a CSV file", import_stock,
     .flags = FLAGS(FLAG("FILE", NULL, NULL, TEXT, "Its fields: sku, on_hand, and perhaps name and price. - is standard input", NEEDED),
                    FLAG("--location", "NAME", NULL, WORDS, "Count only this place, and not the sum of all")),
     import_flags, "stock.csv --dry-run"},
    {"export", "Write the stock as CSV", EXPORT, "GET", "/v1/stock", .example = "> stock.csv"},
    {0},
};

static const struct flag the_order[] = {SUBJECT("ID", "The order"), {0}};

static const struct flag order_filters[] = {
    FLAG("--state", "STATE", "state", TEXT, "queued, pending, closing, paid, expired, cancelled or failed"),
    FLAG("--buyer", "BUYER", "buyer", TEXT, "Only this buyer's"),
    FLAG("--sale", "SALE", "sale", TEXT, "Only this sale's"),
    FLAG("--transaction", "ID", "transaction_id", TEXT, "The one that this payment was for"),
    {0},
};

static const struct action order_actions[] = {
    {"list", "List orders, newest first", run_list, "GET", "/v1/orders", order_filters, list_flags,
     .example = "--state pending"},
    {"show", "Show one order, with its history, payments and refunds", run_call, "GET", "/v1/orders/{}", the_order,
     .example = "A1001"},
    {"place", "Place an order", run_call, "POST", "/v1/orders",
     FLAGS(FLAG("ID", NULL, "id", NEW_ID, "Its id, or one is made"),
           FLAG("--item", "SKU=QUANTITY", "items", LINES, "What it holds"),
           FLAG("--buyer", "BUYER", "buyer", TEXT, "Who orders"),
           FLAG("--expires-in", "DURATION", "expires_in", TEXT, "The time to pay; 30m by default"),
           FLAG("--expires-at", "TIME", "expires_at", TIME, "Or the deadline"),
           FLAG("--amount", "MONEY", "amount", MONEY, "What is owed, if not the items' prices"),
           FLAG("--currency", "CODE", "currency", TEXT, "Its currency", .variable = "LAPSE_CURRENCY"),
           FLAG("--sale", "SALE", "sale", TEXT, "The sale to buy from"),
           FLAG("--queue", NULL, "queue", SWITCH, "Wait in the sale's queue if all units are held"),
           FLAG("--grace", "DURATION", "grace", TEXT, "How long it keeps its stock after the deadline"),
           FLAG("--late-payment", "RULE", "late_payment", TEXT, "refund or reserve"),
           TOPIC, DATA),
     .example = "A1001 --item tea=2 --buyer mei --expires-in 15m"},
    {"pay", "Record a payment taken elsewhere", run_order_call, "POST", "/v1/orders/{}/pay", the_order,
     FLAGS(FLAG("--transaction", "ID", "transaction_id", TEXT, "The gateway's id for it", NEEDED),
           FLAG("--amount", "MONEY", "amount", MONEY, "What was paid, to be checked")),
     .example = "A1001 --transaction 4200001234"},
    {"cancel", "Cancel an order, and release its stock", run_call, "POST", "/v1/orders/{}/cancel", the_order,
     FLAGS(FLAG("--reason", "TEXT", "reason", TEXT, "Why"),
           FLAG("--if-paid", "RULE", "if_paid", TEXT, "keep or refund: for money that the buyer is paying now")),
     .example = "A1001 --reason \"asked by phone\""},
    {"extend", "Give an order a later deadline", run_call, "POST", "/v1/orders/{}/extend", the_order,
     FLAGS(FLAG("UNTIL", NULL, "expires_at", TIME, "The new deadline" TIME_HELP, NEEDED)),
     .example = "A1001 +1h"},
    {"refund", "Refund a paid order, in whole or in part", run_order_call, "POST", "/v1/orders/{}/refunds", the_order,
     FLAGS(FLAG("AMOUNT", NULL, "amount", MONEY, "In the order's currency; 0 only restocks", NEEDED),
           FLAG("--id", "ID", "id", TEXT, "The refund's: running the command again refunds no more", NEEDED),
           FLAG("--restock", "SKU=QUANTITY", "restock", LINES, "Units that came back")),
     .example = "A1001 19.99 --id R1 --restock tea=1"},
    {"import", "Take over a shop's open orders, from CSV or its database", import_orders,
     .flags = FLAGS(
           FLAG("FILE", NULL, NULL, TEXT, "Its fields: id, expires_at, and perhaps buyer, sku, quantity, amount, currency, state, topic and data"),
           FLAG("--from", "URL", NULL, TEXT, "Or a mysql:// or postgres:// database", .variable = "LAPSE_FROM"),
           FLAG("--query", "SQL", NULL, TEXT, "The SELECT that gives those fields"),
           FLAG("--expires-in", "DURATION", NULL, TEXT, "For rows that have created_at in place of expires_at"),
           FLAG("--state", "VALUE,VALUE", NULL, TEXT, "The states that mean unpaid; HEADING=VALUE is for one column only"),
           FLAG("--dates", "ORDER", NULL, TEXT, "day-first or month-first, for dates such as 03/04/2027"),
           FLAG("--grace", "DURATION", NULL, TEXT, "How long each keeps its stock after its deadline"),
           FLAG("--topic", "TOPIC", NULL, TEXT, "For rows that have none")),
     import_flags, "open.csv --timezone Asia/Shanghai"},
    {"export", "Write orders as CSV", EXPORT, "GET", "/v1/orders", order_filters, .example = "--state paid > paid.csv"},
    {0},
};

static const struct flag the_sale[] = {SUBJECT("ID", "The sale"), {0}};

static const struct action sale_actions[] = {
    {"list", "List sales", run_list, "GET", "/v1/sales",
     FLAGS(FLAG("--state", "STATE", "state", TEXT, "upcoming, live, paused or ended"),
           FLAG("--from", "TIME", "from", TIME, "Those that end after this" TIME_HELP),
           FLAG("--to", "TIME", "to", TIME, "Those that start before this")),
     list_flags, .example = "--from now --to +24h"},
    {"show", "Show one sale, with its items", run_call, "GET", "/v1/sales/{}", the_sale, .example = "noon"},
    {"set", "Create a sale, or replace all its terms", run_call, "PUT", "/v1/sales/{}", the_sale,
     FLAGS(FLAG("--starts", "TIME", "starts_at", TIME, "Its start" TIME_HELP, NEEDED),
           FLAG("--ends", "TIME", "ends_at", TIME, "Its end", NEEDED),
           FLAG("--item", "SKU=QUANTITY@PRICE", "items", SALE_ITEMS, "What it sets aside", NEEDED),
           FLAG("--name", "TEXT", "name", TEXT, "Its name"),
           FLAG("--expires-in", "DURATION", "expires_in", TEXT, "A buyer's time to pay"),
           FLAG("--limit-per-buyer", "N", "limit_per_buyer", INTEGER, "Units of each item; 1 by default"),
           FLAG("--max-open-per-buyer", "N", "max_open_per_buyer", INTEGER, "Unpaid orders at once"),
           FLAG("--queue-limit", "N", "queue_limit", INTEGER, "How many may wait; 10000 by default"),
           TOPIC, DATA),
     .example = "noon --starts now --ends +2h --item tea=50@9.90"},
    {"pause", "Stop taking orders for now", run_call, "POST", "/v1/sales/{}/pause", the_sale, .example = "noon"},
    {"resume", "Take orders again", run_call, "POST", "/v1/sales/{}/resume", the_sale, .example = "noon"},
    {"end", "End a sale for good, and return what is unsold", run_call, "POST", "/v1/sales/{}/end", the_sale,
     .example = "noon"},
    {0},
};

static const struct flag the_task[] = {SUBJECT("ID", "The task"), {0}};

static const struct action task_actions[] = {
    {"list", "List tasks", run_list, "GET", "/v1/tasks",
     FLAGS(FLAG("--state", "STATE", "state", TEXT, "scheduled, fired or cancelled"),
           FLAG("--topic", "TOPIC", "topic", TEXT, "Only this topic's")),
     list_flags, .example = "--state scheduled"},
    {"show", "Show one task", run_call, "GET", "/v1/tasks/{}", the_task, .example = "confirm-A1001"},
    {"add", "Schedule a task", run_call, "PUT", "/v1/tasks/{}", the_task,
     FLAGS(FLAG("--in", "DURATION", "due_in", TEXT, "The delay"),
           FLAG("--at", "TIME", "due_at", TIME, "Or when it is due"),
           TOPIC, DATA),
     .example = "confirm-A1001 --in 7d --data '{\"order\":\"A1001\"}'"},
    {"reschedule", "Move a task", run_call, "POST", "/v1/tasks/{}/reschedule", the_task,
     FLAGS(FLAG("DUE", NULL, "due_at", TIME, "When it is now due" TIME_HELP, NEEDED),
           FLAG("--expect", "TIME", "expected_due_at", TIME, "Refuse unless this is when it was due")),
     .example = "confirm-A1001 +3d"},
    {"cancel", "Cancel a task", run_call, "DELETE", "/v1/tasks/{}", the_task, .example = "confirm-A1001"},
    {0},
};

static const struct flag event_filters[] = {
    FLAG("--type", "TYPE,TYPE", "type", WORDS, "Only these, such as order.paid"),
    FLAG("--topic", "TOPIC,TOPIC", "topic", WORDS, "Only these topics'"),
    {0},
};

static const struct action event_actions[] = {
    {NULL, "Print the event log, oldest first", run_events, "GET", "/v1/events",
     FLAGS(FLAG("--follow", NULL, NULL, SWITCH, "Print new events as they happen, until Ctrl-C"),
           FLAG("--after", "SEQUENCE", NULL, INTEGER, "Start after this event"),
           FLAG("--limit", "N", NULL, INTEGER, "Stop after this many")),
     event_filters, .example = "--follow --type order.paid,order.expired"},
    {0},
};

static const struct flag the_subscription[] = {SUBJECT("NAME", "The subscription"), {0}};

static const struct action subscription_actions[] = {
    {"list", "List subscriptions, with their lag and last error", run_list, "GET", "/v1/subscriptions",
     .flags = list_flags, .example = "--json"},
    {"show", "Show one subscription", run_call, "GET", "/v1/subscriptions/{}", the_subscription, .example = "shop"},
    {"set", "Create a pull subscription, or replace its settings", run_call, "PUT", "/v1/subscriptions/{}", the_subscription,
     FLAGS(FLAG("--type", "TYPE,TYPE", "types", WORDS, "Only these events"),
           FLAG("--topic", "TOPIC,TOPIC", "topics", WORDS, "Only these topics'"),
           FLAG("--from", "start|now", "from", TEXT, "Where in the log a new one starts"),
           FLAG("--max-attempts", "N", "max_attempts", INTEGER, "Before an event becomes a dead letter"),
           FLAG("--backoff", "DURATION", "backoff", TEXT, "The first wait between attempts")),
     .example = "shop --type order.expired --from start"},
    {"pause", "Stop delivering for now", run_call, "POST", "/v1/subscriptions/{}/pause", the_subscription, .example = "shop"},
    {"resume", "Deliver again", run_call, "POST", "/v1/subscriptions/{}/resume", the_subscription, .example = "shop"},
    {"dead", "List the events that were given up on", run_list, "GET", "/v1/subscriptions/{}/dead", the_subscription,
     list_flags, "shop", .view = dead_letter_view},
    {"replay", "Deliver dead letters again", run_call, "POST", "/v1/subscriptions/{}/replay", the_subscription,
     FLAGS(FLAG("SEQUENCE", NULL, "sequence", INTEGER, "Only this one")),
     .example = "shop"},
    {"rewind", "Deliver again from an earlier event", run_call, "POST", "/v1/subscriptions/{}/rewind", the_subscription,
     FLAGS(FLAG("SEQUENCE", NULL, "sequence", INTEGER, "The first to deliver", NEEDED)),
     .example = "shop 1"},
    {"delete", "Delete a pull subscription", run_call, "DELETE", "/v1/subscriptions/{}", the_subscription, .example = "shop"},
    {0},
};

static const struct flag the_refund[] = {SUBJECT("ID", "The refund"), {0}};

static const struct flag refund_filters[] = {
    FLAG("--state", "STATE", "state", TEXT, "due, processing, failed, succeeded or written_off"),
    FLAG("--owed", NULL, "owed", SWITCH, "Only those that are due, processing or failed"),
    FLAG("--needs-attention", NULL, "needs_attention", SWITCH, "Only those that are due, failed or stalled"),
    FLAG("--order", "ID", "order", TEXT, "Only this order's"),
    {0},
};

static const struct action refund_actions[] = {
    {"list", "List refunds", run_list, "GET", "/v1/refunds", refund_filters, list_flags, .example = "--state due"},
    {"show", "Show one refund", run_call, "GET", "/v1/refunds/{}", the_refund, .example = "R1"},
    {"resolve", "Record how a refund made by hand ended, or write one off", run_call, "POST", "/v1/refunds/{}/resolve", the_refund,
     FLAGS(FLAG("OUTCOME", NULL, "outcome", TEXT, "succeeded, failed or written_off", NEEDED),
           FLAG("--note", "TEXT", "note", TEXT, "For the record"),
           FLAG("--expected-state", "STATE", "expected_state", TEXT, "Only if it is still in this state")),
     .example = "R1 succeeded --note \"bank transfer 8841\""},
    {"retry", "Try a failed or stalled refund again", run_call, "POST", "/v1/refunds/{}/retry", the_refund, .example = "R1"},
    {"stop", "Stop sending a refund to its provider", run_call, "POST", "/v1/refunds/{}/stop", the_refund, .example = "R1"},
    {"export", "Write refunds as CSV", EXPORT, "GET", "/v1/refunds", refund_filters, .example = "--state due > due.csv"},
    {0},
};

static const struct action namespace_actions[] = {
    {"show", "Show the namespace, its nodes, and where their settings differ", run_call, "GET", "/v1/namespace",
     .example = "--json"},
    {"end-restore", "End a restore's grace, so that its overdue orders expire", run_call, "POST", "/v1/namespace/end-restore",
     .example = "--json"},
    {0},
};

static const struct action demo_actions[] = {
    {.run = IF_BUILT(LAPSE_WITH_PAYMENTS, demo_run),
     .flags = FLAGS(
           FLAG("--buyers", "N", NULL, INTEGER, "The size of the crowd; 600 by default"),
           FLAG("--units", "N", NULL, INTEGER, "Of the item that most of them want; 100 by default"),
           FLAG("--duration", "DURATION", NULL, TEXT, "How long the sale lasts; 3m by default"),
           FLAG("--expires-in", "DURATION", NULL, TEXT, "A buyer's time to pay; 30s by default"),
           FLAG("--port", "PORT", NULL, INTEGER, "The console's, on 127.0.0.1; a free one by default"),
           FLAG("--shop-port", "PORT", NULL, INTEGER, "The storefront's")),
     .example = "--buyers 5000 --units 500"},
    {0},
};

static const struct flag config_flag[] = {
    FLAG("--config", "FILE", "config", RAW, "INI file with these settings, namespaces, keys, subscriptions and providers"),
    {0},
};

static const struct action serve_action = {
    .summary = "Run the server until SIGTERM or Ctrl-C. Each flag can also be a variable, such as\n"
               "LAPSE_LOG_LEVEL, or a line under [server] in the file, such as log_level = debug",
    .flags = config_flag, .run_with_config = command_serve};

static const struct action check_action = {
    .summary = "Check the flags, the variables, the file and every key that `lapse serve` would read,\n"
               "without opening the store or reaching any other server",
    .flags = config_flag, .run_with_config = command_check};

static const struct action verify_action = {
    .summary = "Read all of a store that no server is using, and work out every counter, index and\n"
               "deadline again from the records. Prints each difference, and exits with 1 if there is one.\n"
               "For a running server use `lapse backup`, which checks what it copies in the same way",
    .flags = config_flag, .run_with_config = command_verify};

static const struct action backup_action = {
    .summary = "Copy the embedded store, as it is at one moment, to a new file, and verify what was copied.\n"
               "If the server is running, it goes on serving: run this on its machine, with its flags,\n"
               "variables or --config",
    .flags = FLAGS(FLAG("FILE", NULL, NULL, RAW, "The backup; - is standard output", NEEDED)),
    config_flag, .run_with_config = command_backup};

static const struct action restore_action = {
    .summary = "Make a new store from a backup, and verify it. A store that is in the folder already is never replaced.\n"
               "No order from the backup then expires for restore_grace, since it may have been paid.\n"
               "For a shared database, restore it with its own tool, and then run this with no FILE",
    .flags = FLAGS(FLAG("FILE", NULL, NULL, RAW, "The backup; - is standard input")),
    config_flag, .run_with_config = command_restore};

static const struct action migrate_action = {
    .summary = "Copy a stopped deployment to another store, read the copy back, and verify it. A STORE is a\n"
               "folder or the URL of a database. The source is left as it is. No server can use the target\n"
               "until the copy is whole; if this is cut short, run it again",
    command_migrate,
    .flags = FLAGS(FLAG("--from", "STORE", NULL, RAW, "The store to read; the variable keeps a password out of `ps`", NEEDED, .variable = "LAPSE_MIGRATE_FROM"),
                   FLAG("--to", "STORE", NULL, RAW, "The store to fill", NEEDED, .variable = "LAPSE_MIGRATE_TO"),
                   FLAG("--namespace", "NAME", NULL, RAW, "Copy only this one (all)"))};

static const struct action openapi_action = {.run = command_openapi};
static const struct action version_action = {.run = command_version};

const struct command commands[] = {
    {"serve",         "Run the server", &serve_action, NULL},
    {"check",         "Check the configuration and its keys, without starting", &check_action, NULL},
    {"demo",          "Watch a flash sale on a throwaway server, and buy from it", demo_actions, NULL},
    {"stock",         "List, set, adjust, import and export a running server's stock", stock_actions, stock_view},
    {"orders",        "Find, place, cancel, extend, refund, import and export its orders", order_actions, order_view},
    {"sales",         "Set up, watch, pause and end its sales", sale_actions, sale_view},
    {"tasks",         "Find, add, reschedule and cancel its tasks", task_actions, task_view},
    {"events",        "Print or follow its event log", event_actions, event_view},
    {"subscriptions", "See its subscriptions' lag and dead letters, and steer them", subscription_actions, subscription_view},
    {"refunds",       "List, resolve and export its refunds", refund_actions, refund_view},
    {"namespace",     "See its nodes and their settings, and end a restore's grace", namespace_actions, namespace_view},
    {"verify",        "Check a store's counters, indexes and deadlines", &verify_action, NULL},
    {"backup",        "Copy the store to a file, whether or not the server is running", &backup_action, NULL},
    {"restore",       "Make a store from a backup", &restore_action, NULL},
    {"migrate",       "Copy a stopped deployment from one store to another", &migrate_action, NULL},
    {"openapi",       "Print the OpenAPI description of the API", &openapi_action, NULL},
    {"version",       "Print the version", &version_action, NULL},
    {"help",          "Print this, or a command's flags: `lapse help serve`", NULL, NULL}, /* See main(). */
    {0},
};
/* clang-format on */
