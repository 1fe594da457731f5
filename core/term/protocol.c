#include "core/term/protocol.h"

#include "core/vt/unicode.h"

#include <endian.h>
#include <errno.h>

enum { EXIT_STATUS_MAX = 255 };

void term_unpack_shown(struct unpack *in, char *text, size_t size)
{
    size_t length = 0;
    const uint8_t *bytes = unpack_bytes(in, &length);
    struct buf shown = {0};
    vt_append_shown(&shown, (const char *)bytes, length, size - 1);
    memcpy(text, buf_text(&shown), shown.length + 1);
    buf_free(&shown);
}

void term_pack_colors(struct buf *out, const struct vt_colors *colors)
{
    pack_number(out, colors->foreground);
    pack_number(out, colors->background);
    for (int i = 0; i < VT_BASIC_COLORS; i++)
        pack_number(out, colors->palette[i]);
}

void term_unpack_colors(struct unpack *in, struct vt_colors *colors)
{
    colors->foreground = (uint32_t)unpack_at_most(in, UINT32_MAX);
    colors->background = (uint32_t)unpack_at_most(in, UINT32_MAX);
    for (int i = 0; i < VT_BASIC_COLORS; i++)
        colors->palette[i] = (uint32_t)unpack_at_most(in, UINT32_MAX);
}

void term_pack_open(struct buf *out, const struct term_open *open)
{
    pack_number(out, open->may_attach);
    pack_number(out, open->may_create);
    pack_text(out, open->name);
    pack_number(out, open->id);
    pack_number(out, open->epoch);
    pack_number(out, open->writer);
    pack_number(out, (uint64_t)open->columns);
    pack_number(out, (uint64_t)open->rows);
    pack_number(out, open->visible);
    term_pack_colors(out, &open->colors);
    pack_number(out, (uint64_t)open->history_lines);
    pack_strings(out, &open->command);
    rules_pack(out, &open->rules);
    pack_text(out, open->directory ? open->directory : "");
}

void term_unpack_open(struct unpack *in, struct term_open *open)
{
    *open = (struct term_open){0};
    open->may_attach = unpack_number(in) != 0;
    open->may_create = unpack_number(in) != 0;
    term_unpack_shown(in, open->name, sizeof(open->name));
    open->id = unpack_number(in);
    open->epoch = unpack_number(in);
    open->writer = unpack_number(in);
    open->columns = (int)unpack_at_most(in, INT32_MAX);
    open->rows = (int)unpack_at_most(in, INT32_MAX);
    open->visible = unpack_number(in) != 0;
    term_unpack_colors(in, &open->colors);
    open->history_lines = (int)unpack_at_most(in, INT32_MAX);
    for (uint64_t count = unpack_at_most(in, TERM_COMMAND_MAX); count > 0 && !in->failed; count--)
        strings_adopt(&open->command, unpack_text(in, TERM_COMMAND_MAX));
    if (in->left > 0)
        rules_unpack(in, &open->rules);
    if (in->left > 0)
        open->directory = unpack_text(in, TERM_CWD_MAX);
    in->failed |= open->writer == 0 || (open->name[0] && !term_name_is_valid(open->name));
}

void term_open_free(struct term_open *open)
{
    strings_free(&open->command);
    rules_free(&open->rules);
    free(open->directory);
    open->directory = NULL;
}

void term_pack_input(struct buf *out, const struct vt_input *input)
{
    pack_number(out, input->kind);
    switch (input->kind) {
    case VT_INPUT_TEXT:
    case VT_INPUT_PASTE:
        pack_bytes(out, input->text, input->size);
        break;
    case VT_INPUT_KEY:
        pack_number(out, input->key.code);
        pack_number(out, input->key.modifiers);
        break;
    case VT_INPUT_MOUSE:
        pack_number(out, input->mouse.action);
        pack_number(out, input->mouse.button);
        pack_number(out, input->mouse.modifiers);
        pack_number(out, (uint64_t)SMALLER(LARGER(input->mouse.column, 0), VT_COLUMNS_MAX));
        pack_number(out, (uint64_t)SMALLER(LARGER(input->mouse.row, 0), VT_ROWS_MAX));
        break;
    case VT_INPUT_FOCUS:
        pack_number(out, input->focused);
        break;
    case VT_INPUT_PAUSE:
        break;
    }
}

bool term_unpack_input(struct unpack *in, struct vt_input *input)
{
    uint64_t kind = unpack_number(in);
    if (kind > VT_INPUT_PAUSE)
        return false;
    *input = (struct vt_input){.kind = (enum vt_input_kind)kind};
    if (kind == VT_INPUT_TEXT || kind == VT_INPUT_PASTE) {
        input->text = (const char *)unpack_bytes(in, &input->size);
    } else if (kind == VT_INPUT_KEY) {
        input->key.code = (uint32_t)unpack_at_most(in, UINT32_MAX);
        input->key.modifiers = (uint8_t)unpack_number(in);
    } else if (kind == VT_INPUT_MOUSE) {
        input->mouse.action = (enum vt_mouse_action)unpack_at_most(in, VT_MOUSE_MOVE);
        input->mouse.button = (enum vt_mouse_button)unpack_at_most(in, UINT8_MAX);
        input->mouse.modifiers = (uint8_t)unpack_number(in);
        input->mouse.column = (int)unpack_at_most(in, UINT16_MAX);
        input->mouse.row = (int)unpack_at_most(in, UINT16_MAX);
    } else if (kind == VT_INPUT_FOCUS) {
        input->focused = unpack_number(in) != 0;
    }
    return !in->failed;
}

bool term_input_is_typed(const struct vt_input *input)
{
    return input->kind == VT_INPUT_TEXT || input->kind == VT_INPUT_PASTE ||
           input->kind == VT_INPUT_KEY;
}

/* A status travels inside a length of its own, so that it can grow. */
void term_pack_status(struct buf *out, const struct term_status *status)
{
    struct buf fields = {0};
    pack_number(&fields, status->id);
    pack_text(&fields, status->name);
    pack_text(&fields, status->program);
    pack_number(&fields, status->activity);
    pack_number(&fields, (uint64_t)status->exit_status);
    pack_number(&fields, status->alerts);
    pack_text(&fields, status->message);
    pack_number(&fields, status->at_rest);
    pack_number(&fields, status->login_shell);
    pack_number(&fields, status->state);
    pack_number(&fields, status->source);
    pack_number(&fields, (uint64_t)status->since);
    pack_text(&fields, status->app);
    pack_text(&fields, status->title);
    pack_text(&fields, status->cwd);
    pack_number(&fields, status->at_prompt);
    pack_bytes(out, fields.data, fields.length);
    buf_free(&fields);
}

static void unpack_state(struct unpack *fields, struct term_status *status)
{
    uint64_t state = unpack_number(fields);
    uint64_t source = unpack_number(fields);
    status->state = state <= TERM_STATE_UNKNOWN ? (enum term_state)state : TERM_STATE_IDLE;
    status->source = (enum term_source)SMALLER(source, TERM_SOURCE_REPORT);
    status->since = (int64_t)unpack_at_most(fields, INT64_MAX);
    term_unpack_shown(fields, status->app, sizeof(status->app));
    term_unpack_shown(fields, status->title, sizeof(status->title));
    term_unpack_shown(fields, status->cwd, sizeof(status->cwd));
    status->at_prompt = unpack_number(fields) != 0;
}

/* The first release's daemon knows only bells and output. */
static void infer_state(struct term_status *status)
{
    status->at_prompt = status->login_shell;
    if (status->activity == TERM_WAITING) {
        status->state = TERM_STATE_BLOCKED;
        status->source = TERM_SOURCE_BELL;
    } else if (status->activity == TERM_WORKING) {
        status->state = TERM_STATE_WORKING;
    }
}

void term_unpack_status(struct unpack *in, struct term_status *status)
{
    size_t length = 0;
    const uint8_t *bytes = unpack_bytes(in, &length);
    struct unpack fields = unpack_start(bytes, length);
    *status = (struct term_status){.id = unpack_number(&fields)};
    term_unpack_shown(&fields, status->name, sizeof(status->name));
    term_unpack_shown(&fields, status->program, sizeof(status->program));
    uint64_t activity = unpack_number(&fields);
    status->activity = activity <= TERM_EXITED ? (enum term_activity)activity : TERM_IDLE;
    status->exit_status = (int)unpack_at_most(&fields, EXIT_STATUS_MAX);
    status->alerts = unpack_number(&fields);
    term_unpack_shown(&fields, status->message, sizeof(status->message));
    status->at_rest = unpack_number(&fields) != 0;
    status->login_shell = unpack_number(&fields) != 0;
    if (fields.left > 0)
        unpack_state(&fields, status);
    else
        infer_state(status);
    in->failed |= fields.failed || !term_name_is_valid(status->name);
}

bool term_unpack_list(struct unpack *in, struct term_list *list)
{
    size_t count = unpack_at_most(in, TERM_COUNT_MAX);
    struct term_status *items = mem_alloc(count + 1, sizeof(*items));
    for (size_t i = 0; i < count; i++)
        term_unpack_status(in, &items[i]);
    if (in->failed) {
        free(items);
        return false;
    }
    free(list->items);
    *list = (struct term_list){items, count};
    return true;
}

void term_pack_offer(struct buf *out, const struct term_offer *offer)
{
    pack_number(out, offer->id);
    pack_text(out, offer->terminal);
    pack_text(out, offer->url);
}

void term_unpack_offer(struct unpack *in, struct term_offer *offer)
{
    *offer = (struct term_offer){0};
    if (in->left == 0)
        return;
    offer->id = unpack_number(in);
    term_unpack_shown(in, offer->terminal, sizeof(offer->terminal));
    term_unpack_shown(in, offer->url, sizeof(offer->url));
}

void term_pack_refusal(struct buf *out, enum term_refusal refusal, const char *text)
{
    pack_number(out, TERM_REFUSED);
    pack_number(out, refusal);
    pack_text(out, text);
}

void term_stream_put(struct buf *stream, const void *message, size_t length)
{
    uint32_t header = htole32((uint32_t)length);
    buf_append(stream, &header, sizeof(header));
    buf_append(stream, message, length);
}

int term_stream_take(struct buf *stream, struct buf *message)
{
    uint32_t header = 0;
    if (stream->length < sizeof(header))
        return -EAGAIN;
    memcpy(&header, stream->data, sizeof(header));
    size_t length = le32toh(header);
    if (length > TERM_MESSAGE_MAX)
        return -EMSGSIZE;
    if (stream->length - sizeof(header) < length)
        return -EAGAIN;
    buf_truncate(message, 0);
    buf_append(message, stream->data + sizeof(header), length);
    buf_consume(stream, sizeof(header) + length);
    return 0;
}
