#include "delivery/targets/remoting.h"

#include <ctype.h>
#include <openssl/hmac.h>

#include "base/base64.h"
#include "base/invariant.h"
#include "base/json_reader.h"
#include "base/json_writer.h"

#define VERSION       479 /* 5.3.3 */
#define FLAG_RESPONSE 1
#define PERM_WRITE    2

/* Over the values in the order of their names, of which AccessKey is the first, and the body. */
static struct text sign(const struct remoting_request *request, struct arena *arena)
{
    struct buffer content = {0};
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;

    buffer_add(&content, text_of(request->access_key));
    for (size_t i = 0; i < request->field_count; i++) {
        buffer_add(&content, request->fields[i].value);
    }
    buffer_add(&content, request->body);
    INVARIANT(HMAC(EVP_sha1(), request->secret_key, (int)strlen(request->secret_key),
                   (unsigned char *)content.at, content.size, digest, &size));
    buffer_free(&content);
    return base64_encode(digest, size, arena);
}

static void add_size(struct buffer *out, size_t size)
{
    for (int shift = 24; shift >= 0; shift -= 8) {
        buffer_add_byte(out, (char)(size >> shift));
    }
}

void remoting_write(struct buffer *out, const struct remoting_request *request, struct arena *arena)
{
    struct buffer header = {0};

    json_open(&header, '{');
    json_count(json_key(&header, "code"), request->code);
    json_string(json_key(&header, "language"), TEXT("CPP"));
    json_count(json_key(&header, "version"), VERSION);
    json_count(json_key(&header, "opaque"), request->opaque);
    json_count(json_key(&header, "flag"), 0);
    json_open(json_key(&header, "extFields"), '{');
    for (size_t i = 0; i < request->field_count; i++) {
        json_string(json_key(&header, request->fields[i].name), request->fields[i].value);
    }
    if (request->secret_key != NULL) {
        json_string(json_key(&header, "AccessKey"), text_of(request->access_key));
        json_string(json_key(&header, "Signature"), sign(request, arena));
    }
    json_close(&header, '}');
    json_close(&header, '}');

    add_size(out, 4 + header.size + request->body.size);
    add_size(out, header.size); /* Its top byte is the header's format, and 0 is JSON. */
    buffer_add(out, buffer_text(&header));
    buffer_add(out, request->body);
    buffer_free(&header);
}

/* Take four bytes of size, and that many more. Absent if there are fewer. */
static struct text take_sized(struct text *bytes)
{
    size_t size = 0;

    for (size_t i = 0; i < MIN(bytes->size, 4); i++) {
        size = size << 8 | (unsigned char)bytes->at[i];
    }
    if (bytes->size < 4 || bytes->size - 4 < size) {
        return TEXT_ABSENT;
    }
    struct text taken = {bytes->at + 4, size};
    *bytes = text_after(*bytes, 4 + size);
    return taken;
}

static int64_t number_in(struct text object, const char *name)
{
    int64_t number;

    return text_to_integer(json_member(object, name), &number) && number >= 0 ? number : -1;
}

bool remoting_take_reply(struct text *bytes, struct remoting_reply *reply, struct arena *arena)
{
    struct text frame = take_sized(bytes), header = json_or_absent(take_sized(&frame));
    int64_t flag = number_in(header, "flag");

    *reply = (struct remoting_reply){
        .code = number_in(header, "code"),
        .opaque = flag >= 0 && (flag & FLAG_RESPONSE) ? number_in(header, "opaque") : -1,
        .remark = json_member_text(header, "remark", arena),
        .body = frame,
    };
    return frame.at != NULL;
}

/* Name servers before 4.9.4 write {0:"host:port"}, whatever they are asked for. */
static struct text quote_numeric_keys(struct text json, struct arena *arena)
{
    struct buffer quoted = {0};

    for (size_t i = 0, end; i < json.size; i = end) {
        for (end = i; end < json.size && isdigit((unsigned char)json.at[end]);) {
            end++;
        }
        bool is_key = i > 0 && end > i && end < json.size && json.at[end] == ':' &&
                      (json.at[i - 1] == '{' || json.at[i - 1] == ',');
        end += end == i;
        buffer_add(&quoted, is_key ? TEXT("\"") : TEXT(""));
        buffer_add(&quoted, (struct text){json.at + i, end - i});
        buffer_add(&quoted, is_key ? TEXT("\"") : TEXT(""));
    }
    return buffer_move(&quoted, arena);
}

static struct text array_in(struct text object, const char *name)
{
    struct text array = json_member(object, name);

    return array.at != NULL && json_type_of(array) == JSON_ARRAY ? array : TEXT("[]");
}

static struct text master_of(struct text route, struct text name, struct arena *arena)
{
    for (struct text brokers = array_in(route, "brokerDatas"), broker;
         json_next_element(&brokers, &broker);) {
        if (text_equal(json_member(broker, "brokerName"), name)) {
            return json_member_text(json_member(broker, "brokerAddrs"), "0", arena);
        }
    }
    return TEXT_ABSENT;
}

remoting_route remoting_read_route(struct text body, int64_t per_broker_max, struct arena *arena)
{
    struct text route = json_or_absent(quote_numeric_keys(body, arena));
    remoting_route queues = {0};

    for (struct text groups = array_in(route, "queueDatas"), group;
         json_next_element(&groups, &group);) {
        struct text address = master_of(route, json_member(group, "brokerName"), arena);
        int64_t perm = number_in(group, "perm");
        int64_t count = MIN(number_in(group, "writeQueueNums"), per_broker_max);
        if (address.size == 0 || perm < 0 || !(perm & PERM_WRITE)) {
            continue;
        }
        for (int64_t id = 0; id < count && queues.count < REMOTING_QUEUES_MAX; id++) {
            *ARENA_PUSH(arena, queues) = (struct remoting_queue){address, id};
        }
    }
    return queues;
}
