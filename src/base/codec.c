#include "base/codec.h"

static void write_varint(struct buffer *out, uint64_t number)
{
    char *start = buffer_reserve(out, 10), *at = start;

    for (; number >= 0x80; number >>= 7) {
        *at++ = (char)(number | 0x80);
    }
    *at++ = (char)number;
    out->size += (size_t)(at - start);
}

static uint64_t give_up(struct codec *codec)
{
    codec->damaged = true;
    codec->in.size = 0;
    return 0;
}

static uint64_t read_varint(struct codec *codec)
{
    uint64_t number = 0;

    for (size_t i = 0; i < codec->in.size && i < 10; i++) {
        unsigned char byte = (unsigned char)codec->in.at[i];
        number |= (uint64_t)(byte & 0x7F) << (7 * i);
        if (byte < 0x80) {
            codec->in = text_after(codec->in, i + 1);
            return number;
        }
    }
    return give_up(codec);
}

/* Read a count of things that each take at least a byte of what remains. */
static size_t read_count(struct codec *codec, size_t bias)
{
    uint64_t count = read_varint(codec);

    return (size_t)(count <= codec->in.size + bias ? count : give_up(codec));
}

static void put_big_endian(char *at, uint64_t number)
{
    for (int i = KEY_NUMBER_BYTES - 1; i >= 0; i--, number >>= 8) {
        at[i] = (char)number;
    }
}

static uint64_t get_big_endian(const char *at)
{
    uint64_t number = 0;

    for (int i = 0; i < KEY_NUMBER_BYTES; i++) {
        number = number << 8 | (unsigned char)at[i];
    }
    return number;
}

void codec_integer(struct codec *codec, int64_t *number)
{
    if (codec->out != NULL) {
        uint64_t doubled = (uint64_t)*number << 1;
        write_varint(codec->out, *number < 0 ? ~doubled : doubled);
    } else {
        uint64_t zigzag = read_varint(codec);
        *number = (int64_t)(zigzag & 1 ? ~(zigzag >> 1) : zigzag >> 1);
    }
}

void codec_fixed(struct codec *codec, uint64_t *number)
{
    if (codec->out != NULL) {
        put_big_endian(buffer_reserve(codec->out, sizeof *number), *number);
        codec->out->size += sizeof *number;
    } else if (codec->in.size < sizeof *number) {
        *number = give_up(codec);
    } else {
        *number = get_big_endian(codec->in.at);
        codec->in = text_after(codec->in, sizeof *number);
    }
}

void codec_text(struct codec *codec, struct text *text)
{
    if (codec->out != NULL) {
        write_varint(codec->out, text->at ? text->size + 1 : 0);
        buffer_add(codec->out, *text);
    } else {
        size_t size_and_one = read_count(codec, 1);
        *text = size_and_one > 0 ? (struct text){codec->in.at, size_and_one - 1} : TEXT_ABSENT;
        codec->in = text_after(codec->in, text->size);
    }
}

void codec_flag(struct codec *codec, bool *flag)
{
    *flag = codec_choice(codec, *flag, 2);
}

unsigned codec_choice(struct codec *codec, unsigned choice, unsigned count)
{
    if (codec->out != NULL) {
        write_varint(codec->out, choice);
        return choice;
    }
    uint64_t read = read_varint(codec);
    return (unsigned)(read < count ? read : give_up(codec));
}

void *codec_array(struct codec *codec, void *array, size_t *count, size_t element_size)
{
    if (codec->out != NULL) {
        write_varint(codec->out, *count);
        return array;
    }
    *count = read_count(codec, 0);
    return *count > 0 ? arena_alloc(codec->arena, *count * element_size) : NULL;
}

bool codec_finished(const struct codec *codec)
{
    return !codec->damaged && codec->in.size == 0;
}

struct text key_of_texts(struct arena *arena, struct text prefix, struct text suffix)
{
    size_t size = prefix.size + 1 + suffix.size;
    struct buffer key = buffer_over(arena_alloc(arena, size + 1), size + 1);

    buffer_add(&key, prefix);
    buffer_add_byte(&key, '\0');
    buffer_add(&key, suffix);
    return buffer_text(&key);
}

struct text key_of_number(struct arena *arena, struct text prefix, int64_t number)
{
    char bytes[KEY_NUMBER_BYTES];

    put_big_endian(bytes, (uint64_t)number);
    return key_of_texts(arena, prefix, (struct text){bytes, sizeof bytes});
}

int64_t key_number(struct text key)
{
    return key.size < KEY_NUMBER_BYTES
               ? 0
               : (int64_t)(get_big_endian(key.at + key.size - KEY_NUMBER_BYTES) & INT64_MAX);
}
