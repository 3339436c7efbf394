/* Kafka. A record is keyed by its subject, and is delivered once all in-sync replicas have it. */
#include <inttypes.h>
#include <librdkafka/rdkafka.h>
#include <stdio.h>

#include "base/log.h"
#include "delivery/target.h"

#define TOPIC_BYTES_MAX 249
#define POLL_MS         10

struct kafka {
    struct target target;
    const char *topic, *ca_file;
    int64_t mechanism, compression;
    bool tls;

    rd_kafka_t *producer;
    struct error last_error; /* From the client, since a timeout does not give its cause. */
    struct buffer name;
};

static const char *const mechanisms[] = {"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", NULL};
static const char *const compressions[] = {"none", "gzip", "snappy", "lz4", "zstd", NULL};

static const struct setting settings[] = {
    {"topic", offsetof(struct kafka, topic), SETTING_TEXT, .required = true},
    {"tls", offsetof(struct kafka, tls), .type = SETTING_FLAG},
    {"ca_file", offsetof(struct kafka, ca_file), .type = SETTING_FILE},
    {"sasl_mechanism", offsetof(struct kafka, mechanism), SETTING_CHOICE, .choices = mechanisms},
    {"compression", offsetof(struct kafka, compression), SETTING_CHOICE, .choices = compressions},
    {0},
};

static bool configure(struct target *target, const struct section *section, struct arena *arena,
                      struct error *error)
{
    struct kafka *kafka = (struct kafka *)target;

    (void)arena;
    kafka->tls |= kafka->ca_file != NULL;
    return target_check_options(target, section, (const char *[]){NULL}, error) &&
           target_check_name(section, "topic", "._-", TOPIC_BYTES_MAX, error);
}

static void set_result(const struct kafka *kafka, struct message *message, rd_kafka_resp_err_t code)
{
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
        message->result = ATTEMPT_DELIVERED;
        return;
    }
    bool is_message_fault =
        code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE || code == RD_KAFKA_RESP_ERR_INVALID_RECORD;
    message_fail(message, is_message_fault ? ATTEMPT_REJECTED : ATTEMPT_UNAVAILABLE, "%s%s",
                 rd_kafka_err2str(code),
                 code == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT ? kafka->last_error.message : "");
}

static void on_report(rd_kafka_t *producer, const rd_kafka_message_t *report, void *context)
{
    struct kafka *kafka = context;

    (void)producer;
    set_result(kafka, report->_private, report->err);
    if (report->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
        kafka->last_error.message[0] = '\0';
    }
}

static void on_error(rd_kafka_t *producer, int code, const char *reason, void *context)
{
    (void)producer;
    if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
        error_set(&((struct kafka *)context)->last_error, ": %s", reason);
    }
}

static void on_log(const rd_kafka_t *producer, int level, const char *facility, const char *line)
{
    (void)producer, (void)level, (void)facility;
    log_debug("Kafka: %s", line);
}

static bool set_properties(const struct kafka *kafka, rd_kafka_conf_t *conf, struct error *error)
{
    static const char *const protocols[] = {"plaintext", "ssl", "sasl_plaintext", "sasl_ssl"};
    const struct url *url = &kafka->target.url;
    char timeout_ms[24];

    snprintf(timeout_ms, sizeof timeout_ms, "%" PRId64, kafka->target.timeout_ms);
    const char *const properties[][2] = {
        {"bootstrap.servers", url->hosts},
        {"client.id", "lapse"},
        {"acks", "all"},
        {"enable.idempotence", "true"},
        {"partitioner", "murmur2_random"}, /* As Java's producer does. */
        {"linger.ms", "1"},
        {"message.timeout.ms", timeout_ms},
        {"request.timeout.ms", timeout_ms},
        {"socket.timeout.ms", timeout_ms},
        {"reconnect.backoff.max.ms", "2000"},
        {"compression.codec", compressions[kafka->compression]},
        {"security.protocol", protocols[2 * (url->user != NULL) + kafka->tls]},
        {"ssl.ca.location", kafka->ca_file},
        {"ssl.endpoint.identification.algorithm", "https"},
        {"sasl.mechanism", url->user ? mechanisms[kafka->mechanism] : NULL},
        {"sasl.username", url->user},
        {"sasl.password", url->password},
    };
    for (size_t i = 0; i < COUNT_OF(properties); i++) {
        if (properties[i][1] != NULL &&
            rd_kafka_conf_set(conf, properties[i][0], properties[i][1], error->message,
                              sizeof error->message) != RD_KAFKA_CONF_OK) {
            return false;
        }
    }
    return true;
}

static bool connect_kafka(struct target *target, struct error *error)
{
    struct kafka *kafka = (struct kafka *)target;
    rd_kafka_conf_t *conf = rd_kafka_conf_new();

    rd_kafka_conf_set_opaque(conf, kafka);
    rd_kafka_conf_set_dr_msg_cb(conf, on_report);
    rd_kafka_conf_set_error_cb(conf, on_error);
    rd_kafka_conf_set_log_cb(conf, on_log);
    kafka->producer =
        set_properties(kafka, conf, error)
            ? rd_kafka_new(RD_KAFKA_PRODUCER, conf, error->message, sizeof error->message)
            : NULL;
    if (kafka->producer == NULL) {
        rd_kafka_conf_destroy(conf); /* Otherwise the producer has taken it. */
    }
    return kafka->producer != NULL;
}

static void produce(struct kafka *kafka, struct message *message)
{
    struct text topic = message_destination(message, kafka->topic, buffer_add, &kafka->name);

    if (!target_is_name(topic, "._-", TOPIC_BYTES_MAX)) {
        message_fail(message, ATTEMPT_REJECTED, "its topic cannot be part of a Kafka topic's name");
        return;
    }
    rd_kafka_resp_err_t code = rd_kafka_producev(
        kafka->producer, RD_KAFKA_V_TOPIC(topic.at), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
        RD_KAFKA_V_KEY(message->subject.at, message->subject.size),
        RD_KAFKA_V_VALUE((void *)message->body.at, message->body.size),
        RD_KAFKA_V_HEADER("content-type", message->content_type, -1),
        RD_KAFKA_V_HEADER("id", message->id.at, -1),
        RD_KAFKA_V_HEADER("type", message->type.at, -1),
        RD_KAFKA_V_HEADER("topic", message->topic.at, -1), RD_KAFKA_V_OPAQUE(message),
        RD_KAFKA_V_END);
    message->send_tag = 1;
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
        set_result(kafka, message, code);
    }
}

static bool deliver(struct target *target, struct message **messages, size_t count,
                    struct error *error)
{
    struct kafka *kafka = (struct kafka *)target;

    for (size_t i = 0; i < count; i++) {
        if (messages[i]->send_tag == 0) {
            produce(kafka, messages[i]);
        }
    }
    rd_kafka_poll(kafka->producer, POLL_MS);
    return rd_kafka_fatal_error(kafka->producer, error->message, sizeof error->message) ==
           RD_KAFKA_RESP_ERR_NO_ERROR;
}

/* Only a poll delivers reports, so none can refer to a message that has been freed. */
static void disconnect(struct target *target)
{
    struct kafka *kafka = (struct kafka *)target;

    if (kafka->producer != NULL) {
        rd_kafka_destroy(kafka->producer);
    }
    buffer_free(&kafka->name);
}

const struct target_driver kafka_driver = {
    sizeof(struct kafka), settings, 1000, configure, connect_kafka, deliver, disconnect, NULL,
};
