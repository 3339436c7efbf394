#include "delivery/message.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/invariant.h"
#include "base/json_reader.h"
#include "base/memory.h"
#include "engine/render.h"

struct message *message_new(const struct event *event, struct text space, enum message_body body,
                            struct buffer *scratch)
{
    scratch->size = 0;
    size_t data_at = render_cloud_event(scratch, event, space), id_at = scratch->size;
    event_write_id(scratch, event);

    struct message draft = {
        .id = text_after(buffer_text(scratch), id_at),
        .type = text_of(event_type_names[event->type]),
        .subject = event->subject->id,
        .topic = text_or(event->topic, TEXT(TOPIC_DEFAULT)),
        .sequence = event->sequence,
        .at_ms = event->at_ms,
        .event = {scratch->at, id_at},
        .data = {scratch->at + data_at, id_at - data_at - 1},
        .content_type = body == BODY_EVENT ? "application/cloudevents+json" : "application/json",
    };
    draft.payload = text_or(json_member(draft.data, "data"), TEXT("null"));
    struct text *texts[] = {[BODY_EVENT] = &draft.event,
                            [BODY_DATA] = &draft.data,
                            [BODY_PAYLOAD] = &draft.payload,
                            &draft.id,
                            &draft.subject,
                            &draft.topic};
    size_t size = sizeof draft;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        size += texts[i]->size + 1;
    }
    struct message *message = memory_new(size);
    char *next = (char *)(message + 1);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        texts[i]->at = memcpy(next, texts[i]->at, texts[i]->size);
        next += texts[i]->size + 1;
    }
    draft.body = *texts[body];
    *message = draft;
    return message;
}

void message_fail(struct message *message, enum attempt_result result, const char *format, ...)
{
    va_list arguments;

    INVARIANT(result != ATTEMPT_DELIVERED && result != ATTEMPT_PENDING);
    message->result = result;
    va_start(arguments, format);
    vsnprintf(message->error, sizeof message->error, format, arguments);
    va_end(arguments);
}

struct message *message_find(struct message **messages, size_t count, struct text id)
{
    for (size_t i = 0; i < count; i++) {
        if (text_equal(messages[i]->id, id)) {
            return messages[i];
        }
    }
    return NULL;
}

const char *message_check_destination(const char *destination)
{
    for (const char *at = destination; (at = strchr(at, '{')) != NULL; at++) {
        struct text rest = text_of(at);
        if (!text_take(&rest, TEXT("{topic}")) && !text_take(&rest, TEXT("{type}"))) {
            return "may have no placeholder but {topic} and {type}";
        }
    }
    return NULL;
}

struct text message_destination(const struct message *message, const char *destination,
                                void (*add)(struct buffer *out, struct text text),
                                struct buffer *out)
{
    out->size = 0;
    for (struct text rest = text_of(destination); rest.size > 0;) {
        if (text_take(&rest, TEXT("{topic}"))) {
            add(out, message->topic);
        } else if (text_take(&rest, TEXT("{type}"))) {
            add(out, message->type);
        } else {
            buffer_add_byte(out, rest.at[0]);
            rest = text_after(rest, 1);
        }
    }
    *buffer_reserve(out, 1) = '\0';
    return buffer_text(out);
}
