#include "base/codec.h"

static uint64_t give_up(struct codec *codec)
{
    codec->damaged = true;
    codec->in.size = 0;
    return 0;
}

uint64_t codec_read_varint(struct codec *codec)
{
    uint64_t number = 0;

    for (size_t i = 0; i < codec->in.size && i < VARINT_BYTES_MAX; i++) {
        unsigned char byte = (unsigned char)codec->in.at[i];
        number |= (uint64_t)(byte & 0x7F) << (7 * i);
        if (byte < 0x80) {
            codec->in = text_after(codec->in, i + 1);
            return number;
        }
    }
    return give_up(codec);
}

static struct text take(struct codec *codec, uint64_t size)
{
    struct text bytes = {codec->in.at, size <= codec->in.size ? size : give_up(codec)};

    codec->in = text_after(codec->in, bytes.size);
    return bytes;
}

struct text codec_read_bytes(struct codec *codec)
{
    return take(codec, codec_read_varint(codec));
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
        codec_write_integer(codec->out, *number);
    } else {
        uint64_t zigzag = codec_read_varint(codec);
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
        codec_write_varint(codec->out, text->at ? text->size + 1 : 0);
        buffer_add(codec->out, *text);
    } else {
        uint64_t size_and_one = codec_read_varint(codec);
        *text = size_and_one > 0 ? take(codec, size_and_one - 1) : TEXT_ABSENT;
    }
}

unsigned codec_choice(struct codec *codec, unsigned choice, unsigned count)
{
    if (codec->out != NULL) {
        codec_write_varint(codec->out, choice);
        return choice;
    }
    uint64_t read = codec_read_varint(codec);
    return (unsigned)(read < count ? read : give_up(codec));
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
