/* Input is numbered and kept until its host confirms it; the host ignores a repeat. */
#include "client/terminals/terminal_internal.h"
#include "core/vt/unicode.h"

enum {
    DOUBT_MS = 1000, /* unanswered this long, the link is suspect: later input stays discardable */
    SUMMARY_INPUTS = 60,
    SUMMARY_TEXT_MAX = 60,
};

static struct pending_input *input_of(struct list_link *link)
{
    return LIST_ITEM(link, struct pending_input, link);
}

void inputs_add(struct terminal *terminal, const struct vt_input *input)
{
    struct pending_input *pending = MEM_NEW(struct pending_input);
    pending->number = ++terminal->last_number;
    predictor_input(terminal->predictor, pending->number, input, clock_ms());
    pending->typed = term_input_is_typed(input);
    pack_number(&pending->message, TERM_INPUT);
    pack_number(&pending->message, pending->number);
    pending->body = pending->message.length;
    term_pack_input(&pending->message, input);
    terminal->input_bytes += sizeof(*pending) + pending->message.length;
    list_append(&terminal->inputs, &pending->link);
    if (!terminal->unsent)
        terminal->unsent = pending;
    inputs_flush(terminal);
}

/* Until the terminal has an id, opening it again could reach another process. */
static bool is_addressed(const struct terminal *terminal)
{
    return terminal->naming == NAMING_EAGER ||
           (terminal->naming == NAMING_CAUTIOUS && terminal->open.id != 0);
}

void inputs_flush(struct terminal *terminal)
{
    if (!terminal->unsent || !terminal->post || !terminal->reachable || !is_addressed(terminal))
        return;
    const struct pending_input *oldest = input_of(terminal->inputs.first);
    int64_t now = clock_ms();
    if (oldest != terminal->unsent && now - oldest->sent > DOUBT_MS)
        return;
    for (; terminal->unsent; terminal->unsent = input_of(terminal->unsent->link.next)) {
        terminal->unsent->sent = now;
        terminal->post(terminal->route, &terminal->unsent->message);
    }
}

void inputs_rewind(struct terminal *terminal)
{
    terminal->unsent = input_of(terminal->inputs.first);
}

static void drop(struct terminal *terminal, struct pending_input *pending)
{
    if (terminal->unsent == pending)
        terminal->unsent = input_of(pending->link.next);
    terminal->input_bytes -= sizeof(*pending) + pending->message.length;
    list_remove(&terminal->inputs, &pending->link);
    buf_free(&pending->message);
    free(pending);
}

void inputs_confirm(struct terminal *terminal, uint64_t number)
{
    LIST_EACH (pending, &terminal->inputs, struct pending_input, link) {
        if (pending->number > number)
            break;
        drop(terminal, pending);
    }
    inputs_flush(terminal);
}

bool inputs_have_typing(const struct terminal *terminal)
{
    LIST_EACH (pending, &terminal->inputs, struct pending_input, link) {
        if (pending->typed)
            return true;
    }
    return false;
}

static void summarize(const struct pending_input *pending, struct buf *summary)
{
    struct unpack in = unpack_start(pending->message.data + pending->body,
                                    pending->message.length - pending->body);
    struct vt_input input;
    if (!term_unpack_input(&in, &input))
        return;
    if (input.kind != VT_INPUT_KEY) {
        vt_append_shown(summary, input.text, input.size, summary->length + SUMMARY_TEXT_MAX);
        buf_append_text(summary, input.size > SUMMARY_TEXT_MAX ? "..." : "");
    } else if (input.key.modifiers == 0 && input.key.code == ' ') {
        buf_append_byte(summary, ' ');
    } else {
        bool plain = input.key.modifiers == 0 && vt_code_width(input.key.code) >= 0;
        buf_append_text(summary, plain ? "" : "<");
        vt_key_append_name(input.key, summary);
        buf_append_text(summary, plain ? "" : ">");
    }
}

size_t terminal_held(const struct terminal *terminal, struct buf *summary)
{
    if (terminal->state == TERMINAL_LIVE)
        return 0;
    size_t count = 0;
    LIST_EACH (pending, &terminal->inputs, struct pending_input, link)
        count += pending->typed;
    size_t left = count;
    bool after_sent = false;
    LIST_EACH (pending, &terminal->inputs, struct pending_input, link) {
        if (!summary || !pending->typed || left-- > SUMMARY_INPUTS)
            continue;
        bool sent = pending->sent != 0;
        if (sent != after_sent)
            buf_append_text(summary, sent ? "[on its way: " : "] ");
        after_sent = sent;
        summarize(pending, summary);
    }
    if (after_sent)
        buf_append_text(summary, "]");
    return count;
}

void terminal_discard_held(struct terminal *terminal)
{
    LIST_EACH (pending, &terminal->inputs, struct pending_input, link) {
        if (pending->sent == 0)
            drop(terminal, pending);
    }
}

bool terminal_is_flushed(const struct terminal *terminal)
{
    return terminal->inputs.count == 0;
}
