#include "mux/input/decoder.h"

#include "core/vt/unicode.h"
#include "mux/input/sequence.h"

#define PASTE_START "200~"
#define PASTE_END "\033[201~"

enum {
    ESCAPE = 0x1b,
    PASTE_END_SIZE = sizeof(PASTE_END) - 1,
    BURST_LEAST = 64,
    BURST_MOST = 65536
};

/* The bytes not yet read. Each reader below returns how many it took, or 0 if it needs more. */
struct rest {
    const uint8_t *at;
    size_t size;
    bool overdue;
};

void decoder_free(struct decoder *decoder)
{
    buf_free(&decoder->unread);
    buf_free(&decoder->text);
}

static const char *keep(struct decoder *decoder, const uint8_t *bytes, size_t size)
{
    buf_truncate(&decoder->text, 0);
    buf_append(&decoder->text, bytes, size);
    return buf_text(&decoder->text);
}

static bool is_unfinished_utf8(struct rest rest)
{
    size_t needed = rest.at[0] >= 0xf0 ? 4 : 2 + (rest.at[0] >= 0xe0);
    for (size_t i = 1; i < rest.size && i < needed; i++) {
        if ((rest.at[i] & 0xc0) != 0x80)
            return false;
    }
    return rest.at[0] >= 0xc2 && rest.size < needed;
}

static size_t read_character(struct decoder *decoder, struct rest rest, struct decoded *decoded)
{
    uint32_t code = 0;
    size_t used = vt_utf8_decode((const char *)rest.at, rest.size, &code);
    if (used == 0 && !rest.overdue && is_unfinished_utf8(rest))
        return 0;
    if (used == 1 || (used > 1 && vt_code_width(code) >= 0)) {
        sequence_set_key(decoded, code, 0);
        return used;
    }
    used = LARGER(used, 1);
    decoded->kind = DECODED_INPUT;
    decoded->input = (struct vt_input){
        .kind = VT_INPUT_TEXT, .text = keep(decoder, rest.at, used), .size = used};
    return used;
}

static size_t read_alt_key(struct rest rest, struct decoded *decoded)
{
    sequence_set_key(decoded, rest.at[1], VT_ALT);
    return 2;
}

/* What was cut short is dropped, unless it may be Alt and a key. */
static size_t read_unfinished(struct rest rest, struct decoded *decoded)
{
    if (!rest.overdue && rest.size < DECODER_SEQUENCE_MAX)
        return 0;
    return rest.size == 2 ? read_alt_key(rest, decoded) : SMALLER(rest.size, DECODER_SEQUENCE_MAX);
}

static size_t read_control(struct decoder *decoder, struct rest rest, struct decoded *decoded)
{
    bool is_csi = rest.at[1] == '[';
    if (is_csi && rest.size > 2 && rest.at[2] == 'M') {
        if (rest.size < 6)
            return read_unfinished(rest, decoded);
        sequence_read_old_mouse(rest.at + 3, decoded);
        return 6;
    }
    size_t end = is_csi && rest.size > 2 && rest.at[2] == '[' ? 3 : 2;
    size_t limit = SMALLER(rest.size, DECODER_SEQUENCE_MAX);
    while (end < limit && rest.at[end] >= ' ' && rest.at[end] < '@')
        end++;
    if (end == limit)
        return read_unfinished(rest, decoded);
    if (rest.at[end] < ' ' || rest.at[end] > '~')
        return end == 2 ? read_alt_key(rest, decoded) : end;
    const char *body = keep(decoder, rest.at + 2, end - 1);
    if (!is_csi) {
        sequence_read_ss3(body, decoded);
    } else if (strcmp(body, PASTE_START) == 0) {
        decoder->pasting = true;
        buf_truncate(&decoder->text, 0);
    } else {
        sequence_read_csi(body, decoded);
    }
    return end + 1;
}

static void understand_string(const char *body, bool is_osc, struct decoded *decoded)
{
    if (is_osc) {
        sequence_read_osc(body, decoded);
    } else if (strncmp(body, ">|", 2) == 0) {
        decoded->kind = DECODED_NAME;
        decoded->input.text = body + 2;
    }
}

/* An answer starts with a digit or ">"; else the user has typed M-] or M-P. */
static size_t read_string(struct decoder *decoder, struct rest rest, struct decoded *decoded)
{
    if (rest.size > 2 && rest.at[2] != '>' && (rest.at[2] < '0' || rest.at[2] > '9'))
        return read_alt_key(rest, decoded);
    size_t end = 2;
    while (end < rest.size && rest.at[end] >= ' ')
        end++;
    if (end == rest.size || (rest.at[end] == ESCAPE && end + 1 == rest.size)) {
        if (rest.size > 2 && (rest.overdue || rest.size > VT_PASTE_MAX))
            return rest.size;
        return rest.overdue ? read_alt_key(rest, decoded) : 0;
    }
    if (rest.at[end] != '\a' && (rest.at[end] != ESCAPE || rest.at[end + 1] != '\\'))
        return end;
    understand_string(keep(decoder, rest.at + 2, end - 2), rest.at[1] == ']', decoded);
    return end + (rest.at[end] == ESCAPE ? 2 : 1);
}

/* Escape before a key is Alt. Before another Escape it is itself, so that none is lost. */
static size_t read_escaped(struct decoder *decoder, struct rest rest, struct decoded *decoded)
{
    if (rest.size == 1 && !rest.overdue)
        return 0;
    uint8_t second = rest.size > 1 ? rest.at[1] : ESCAPE;
    if (second == '[' || second == 'O')
        return read_control(decoder, rest, decoded);
    if (second == ']' || second == 'P')
        return read_string(decoder, rest, decoded);
    if (second != ESCAPE) {
        const struct rest after = {rest.at + 1, rest.size - 1, rest.overdue};
        size_t used = read_character(decoder, after, decoded);
        if (used == 0)
            return 0;
        decoded->input.key.modifiers |= VT_ALT;
        if (decoded->input.kind == VT_INPUT_KEY)
            return used + 1;
    }
    sequence_set_key(decoded, VT_KEY_ESCAPE, 0);
    return 1;
}

static bool continue_paste(struct decoder *decoder, bool overdue, struct decoded *decoded)
{
    struct buf *unread = &decoder->unread;
    const uint8_t *end =
        unread->length ? memmem(unread->data, unread->length, PASTE_END, PASTE_END_SIZE) : NULL;
    size_t held = overdue ? 0 : SMALLER(unread->length, PASTE_END_SIZE - 1);
    size_t size = end ? (size_t)(end - unread->data) : unread->length - held;
    decoder->overflowed |= decoder->text.length + size > VT_PASTE_MAX;
    if (!decoder->overflowed)
        buf_append(&decoder->text, unread->data, size);
    buf_consume(unread, size + (end ? PASTE_END_SIZE : 0));
    if (!end && !overdue)
        return false;
    decoded->kind = decoder->overflowed ? DECODED_LONG_PASTE : DECODED_INPUT;
    decoded->input = (struct vt_input){
        .kind = VT_INPUT_PASTE, .text = buf_text(&decoder->text), .size = decoder->text.length};
    decoder->pasting = decoder->overflowed = false;
    return true;
}

/* The rest of a report whose Escape came alone. Nobody types that all at once. */
static size_t read_orphaned_mouse(struct decoder *decoder, struct rest rest,
                                  struct decoded *decoded)
{
    const char *text = keep(decoder, rest.at, SMALLER(rest.size, DECODER_SEQUENCE_MAX));
    const size_t end = strncmp(text, "[<", 2) == 0 ? 2 + strspn(text + 2, "0123456789;") : 0;
    if (end <= 2 || (text[end] != 'M' && text[end] != 'm'))
        return 0;
    sequence_read_csi(keep(decoder, rest.at + 1, end), decoded);
    return end + 1;
}

bool decoder_next(struct decoder *decoder, bool overdue, struct decoded *decoded)
{
    *decoded = (struct decoded){0};
    if (decoder->pasting)
        return continue_paste(decoder, overdue, decoded);
    const struct rest rest = {decoder->unread.data, decoder->unread.length, overdue};
    if (rest.size == 0)
        return false;
    size_t used = decoder->after_escape ? read_orphaned_mouse(decoder, rest, decoded) : 0;
    if (used == 0)
        used = rest.at[0] == ESCAPE ? read_escaped(decoder, rest, decoded)
                                    : read_character(decoder, rest, decoded);
    decoder->after_escape = used == 1 && rest.size == 1 && rest.at[0] == ESCAPE;
    buf_consume(&decoder->unread, used);
    return used > 0;
}

int decoder_timeout(const struct decoder *decoder, int escape_ms)
{
    if (decoder->pasting)
        return DECODER_PASTE_MS;
    if (decoder->unread.length == 0)
        return -1;
    /* Far more often than M-[ is pressed, a slow link cuts a key or a mouse report there. */
    const struct buf *unread = &decoder->unread;
    bool may_be_key = unread->data[0] == ESCAPE &&
                      (unread->length == 1 || (unread->length == 2 && unread->data[1] != '['));
    return may_be_key ? escape_ms : DECODER_SEQUENCE_MS;
}

bool decoder_take_burst(struct decoder *decoder, struct vt_input *input)
{
    const uint8_t *bytes = decoder->unread.data;
    size_t limit = decoder->pasting ? 0 : SMALLER(decoder->unread.length, BURST_MOST);
    size_t size = 0;
    for (size_t used = 1; size < limit && used > 0; size += used) {
        uint32_t code = 0;
        used = vt_utf8_decode((const char *)bytes + size, limit - size, &code);
        if ((code < ' ' && code != '\r' && code != '\n' && code != '\t') || code == 0x7f)
            break;
    }
    if (size < BURST_LEAST)
        return false;
    *input =
        (struct vt_input){.kind = VT_INPUT_TEXT, .text = keep(decoder, bytes, size), .size = size};
    buf_consume(&decoder->unread, size);
    return true;
}
