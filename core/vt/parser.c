#include "core/vt/dispatch.h"
#include "core/vt/print.h"
#include "core/vt/unicode.h"

enum {
    BEL = 0x07,
    CAN = 0x18,
    SUB = 0x1a,
    ESC = 0x1b,
    DEL = 0x7f,
    STRING_MAX = VT_CLIPBOARD_MAX / 3 * 4 + 64 * 1024, /* a full clipboard in base64 */
    STRING_KEPT = 4096,
    TEXT_BATCH = 256,
};

static bool is_ascii_text(uint8_t byte)
{
    return byte >= ' ' && byte < DEL;
}

static bool is_continuation(uint8_t byte)
{
    return (byte & 0xc0) == 0x80;
}

static void begin_sequence(struct vt_parser *parser, enum vt_parser_state state)
{
    struct vt_sequence *sequence = &parser->sequence;
    parser->state = state;
    sequence->prefix = sequence->intermediate = 0;
    sequence->malformed = false;
    sequence->count = 0;
    sequence->continuations = 0;
}

/* The controls that act the same in every state but a string's. */
static void take_control(struct vt *vt, uint8_t byte)
{
    if (byte == ESC)
        begin_sequence(&vt->parser, VT_ESCAPE);
    else if (byte == CAN || byte == SUB)
        vt->parser.state = VT_GROUND;
    else if (byte != DEL)
        vt_dispatch_control(vt, byte);
}

static bool begin_character(struct vt_parser *parser, uint8_t byte)
{
    static const uint32_t minimum[] = {0, 0x80, 0x800, 0x10000};
    if (byte < 0xc2 || byte > 0xf4)
        return false;
    parser->code_missing = 1 + (byte >= 0xe0) + (byte >= 0xf0);
    parser->code = byte & (0x3fU >> parser->code_missing);
    parser->code_minimum = minimum[parser->code_missing];
    return true;
}

static uint32_t checked(uint32_t code, uint32_t minimum)
{
    bool valid = code >= minimum && code <= 0x10ffff && (code & ~0x7ffU) != 0xd800;
    return valid ? code : VT_REPLACEMENT;
}

/* Takes one step through text that is not ASCII. Sets `code`, or leaves it 0 if none is whole. */
static const uint8_t *take_utf8(struct vt_parser *parser, const uint8_t *next, const uint8_t *end,
                                uint32_t *code)
{
    uint8_t byte = *next;
    if (parser->code_missing > 0) {
        if (!is_continuation(byte)) {
            parser->code_missing = 0;
            *code = VT_REPLACEMENT;
            return next;
        }
        parser->code = parser->code << 6 | (byte & 0x3fU);
        if (--parser->code_missing == 0)
            *code = checked(parser->code, parser->code_minimum);
    } else if ((byte & 0xf0) == 0xe0 && end - next >= 3 && is_continuation(next[1]) &&
               is_continuation(next[2])) {
        *code = checked((byte & 0x0fU) << 12 | (next[1] & 0x3fU) << 6 | (next[2] & 0x3fU), 0x800);
        return next + 3;
    } else if (!begin_character(parser, byte)) {
        *code = VT_REPLACEMENT;
    }
    return next + 1;
}

static const uint8_t *take_text(struct vt *vt, const uint8_t *next, const uint8_t *end)
{
    uint32_t codes[TEXT_BATCH];
    size_t count = 0;
    while (next < end && count < TEXT_BATCH && (*next > DEL || vt->parser.code_missing > 0)) {
        uint32_t code = 0;
        next = take_utf8(&vt->parser, next, end, &code);
        codes[count] = code;
        count += code != 0;
    }
    vt_print_codes(vt, codes, count);
    return next;
}

static const uint8_t *take_ground(struct vt *vt, const uint8_t *next, const uint8_t *end)
{
    if (*next > DEL || vt->parser.code_missing > 0)
        return take_text(vt, next, end);
    if (is_ascii_text(*next))
        return next + vt_print_ascii(vt, next, (size_t)(end - next));
    if (*next == ESC && end - next > 1 && next[1] == '[') {
        begin_sequence(&vt->parser, VT_CSI);
        return next + 2;
    }
    take_control(vt, *next);
    return next + 1;
}

static void collect_intermediate(struct vt_sequence *sequence, uint8_t byte)
{
    sequence->malformed |= sequence->intermediate != 0;
    sequence->intermediate = (char)byte;
}

static enum vt_parser_state state_after_escape(uint8_t byte)
{
    switch (byte) {
    case '[':
        return VT_CSI;
    case ']':
        return VT_OSC;
    case 'P':
        return VT_DCS;
    case 'X':
    case '^':
    case '_':
    case 'k': /* screen's window name */
        return VT_IGNORED_STRING;
    default:
        return VT_GROUND;
    }
}

static void take_escape(struct vt *vt, uint8_t byte)
{
    struct vt_parser *parser = &vt->parser;
    struct vt_sequence *sequence = &parser->sequence;
    if (byte < ' ' || byte == DEL) {
        take_control(vt, byte);
    } else if (byte < '0') {
        collect_intermediate(sequence, byte);
    } else if (byte < DEL) {
        parser->state = sequence->intermediate ? VT_GROUND : state_after_escape(byte);
        if (parser->state == VT_GROUND && !sequence->malformed) {
            sequence->final = (char)byte;
            vt_dispatch_escape(vt, sequence);
        }
    }
}

static void begin_parameter(struct vt_sequence *sequence, bool continues)
{
    if (sequence->count <= VT_PARAMETERS_MAX) {
        sequence->continuations |= (uint64_t)continues << sequence->count;
        sequence->parameters[sequence->count++] = VT_OMITTED;
    }
}

static const uint8_t *take_parameters(struct vt_sequence *sequence, const uint8_t *next,
                                      const uint8_t *end)
{
    sequence->malformed |= sequence->intermediate != 0;
    if (sequence->count == 0)
        begin_parameter(sequence, false);
    int32_t value = sequence->parameters[sequence->count - 1];
    for (; next < end && *next >= '0' && *next <= ';'; next++) {
        if (*next <= '9') {
            value = SMALLER(LARGER(value, 0) * 10 + (*next - '0'), VT_PARAMETER_VALUE_MAX);
        } else {
            sequence->parameters[sequence->count - 1] = value;
            begin_parameter(sequence, *next == ':');
            value = VT_OMITTED;
        }
    }
    sequence->parameters[sequence->count - 1] = value;
    return next;
}

static const uint8_t *take_csi(struct vt *vt, const uint8_t *next, const uint8_t *end)
{
    struct vt_sequence *sequence = &vt->parser.sequence;
    if (*next >= '0' && *next <= ';') {
        next = take_parameters(sequence, next, end);
        if (next == end)
            return end;
    }
    uint8_t byte = *next;
    if (byte >= '@' && byte < DEL) {
        vt->parser.state = VT_GROUND;
        sequence->final = (char)byte;
        sequence->count = SMALLER(sequence->count, VT_PARAMETERS_MAX);
        if (!sequence->malformed)
            vt_dispatch_csi(vt, sequence);
    } else if (byte < ' ' || byte == DEL) {
        take_control(vt, byte);
    } else if (byte < '0') {
        collect_intermediate(sequence, byte);
    } else if (byte < '@') {
        sequence->malformed |= sequence->count > 0 || sequence->prefix || sequence->intermediate;
        sequence->prefix = (char)byte;
    }
    return next + 1;
}

static void end_string(struct vt *vt, uint8_t byte)
{
    struct vt_parser *parser = &vt->parser;
    if (!parser->string_too_long && parser->string.length > 0 && byte != CAN && byte != SUB) {
        if (parser->state == VT_OSC)
            vt_dispatch_osc(vt, buf_text(&parser->string), byte == BEL ? "\a" : "\033\\");
        else
            vt_dispatch_dcs(vt, buf_text(&parser->string));
    }
    if (parser->string.length > STRING_KEPT)
        buf_free(&parser->string);
    buf_truncate(&parser->string, 0);
    parser->string_too_long = false;
    vt->last_printed = 0;
    /* The backslash of a string terminator is then an escape sequence that does nothing. */
    begin_sequence(parser, byte == ESC ? VT_ESCAPE : VT_GROUND);
}

static const uint8_t *take_string(struct vt *vt, const uint8_t *next, const uint8_t *end)
{
    struct vt_parser *parser = &vt->parser;
    const uint8_t *start = next;
    while (next < end && *next >= ' ')
        next++;
    size_t size = (size_t)(next - start);
    parser->string_too_long |= parser->string.length + size > STRING_MAX;
    if (parser->state != VT_IGNORED_STRING && !parser->string_too_long)
        buf_append(&parser->string, start, size);
    if (next == end)
        return end;
    uint8_t byte = *next;
    if (byte == ESC || byte == CAN || byte == SUB || (byte == BEL && parser->state == VT_OSC))
        end_string(vt, byte);
    return next + 1;
}

size_t vt_parser_feed(struct vt *vt, const uint8_t *data, size_t size)
{
    const uint8_t *next = data;
    const uint8_t *end = data + size;
    vt->frame_ended = false;
    while (next < end && !vt->frame_ended) {
        if (vt->parser.state == VT_GROUND)
            next = take_ground(vt, next, end);
        else if (vt->parser.state == VT_CSI)
            next = take_csi(vt, next, end);
        else if (vt->parser.state == VT_ESCAPE)
            take_escape(vt, *next++);
        else
            next = take_string(vt, next, end);
    }
    return (size_t)(next - data);
}
