#include "mux/dialog/prompt.h"

#include "mux/actions/actions.h"
#include "mux/copy/copy.h"
#include "mux/dialog/field.h"
#include "mux/input/chord.h"
#include "mux/state.h"

enum prompt_kind { PROMPT_COMMAND, PROMPT_WORD, PROMPT_CONFIRM, PROMPT_SEARCH };

struct prompt {
    enum prompt_kind kind;
    char *label;
    struct field field;
    struct strings words;
    size_t recalled; /* how many commands back */
};

static void free_prompt(struct prompt *prompt)
{
    free(prompt->label);
    buf_free(&prompt->field.text);
    strings_free(&prompt->words);
    free(prompt);
}

void prompt_close(struct mux *mux)
{
    if (mux->prompt)
        free_prompt(mux->prompt);
    mux->prompt = NULL;
    mux_redraw(mux);
}

static struct prompt *open_prompt(struct mux *mux, enum prompt_kind kind, char *label,
                                  const char *initial, const char *const *words)
{
    prompt_close(mux);
    struct prompt *prompt = MEM_NEW(struct prompt);
    prompt->kind = kind;
    prompt->label = label;
    field_set(&prompt->field, initial);
    strings_add_all(&prompt->words, (char *const *)words);
    mux->prompt = prompt;
    return prompt;
}

void prompt_for_command(struct mux *mux, const char *initial)
{
    open_prompt(mux, PROMPT_COMMAND, mem_string(":"), initial, NULL);
}

void prompt_for_word(struct mux *mux, const char *label, const char *initial,
                     const char *const *words)
{
    open_prompt(mux, PROMPT_WORD, mem_format("(%s) ", label), initial, words);
}

void prompt_to_confirm(struct mux *mux, const char *question, const char *const *words)
{
    open_prompt(mux, PROMPT_CONFIRM, mem_format("%s (y/n) ", question), "", words);
}

void prompt_for_search(struct mux *mux, const char *label)
{
    open_prompt(mux, PROMPT_SEARCH, mem_format("(%s) ", label), "", NULL);
}

static void take_search_key(struct mux *mux, const struct vt_input *input)
{
    struct pane *pane = mux_pane(mux);
    struct field *field = &mux->prompt->field;
    const uint32_t chord = chord_of(input);
    const size_t length = field->text.length;
    if (!pane || !pane->copy) {
        prompt_close(mux);
    } else if (chord_accepts(chord) || chord_cancels(chord)) {
        copy_search_end(pane, chord_accepts(chord));
        prompt_close(mux);
    } else if (chord == CHORD_CTRL('r') || chord == CHORD_CTRL('s')) {
        copy_search_on(pane, chord == CHORD_CTRL('r'));
    } else if (field_take(field, input) && field->text.length != length) {
        copy_search_for(pane, buf_text(&field->text));
    }
}

/* The command may open another prompt. */
static void answer(struct mux *mux)
{
    struct prompt *prompt = mux->prompt;
    const char *text = buf_text(&prompt->field.text);
    mux->prompt = NULL;
    if (prompt->kind == PROMPT_WORD)
        strings_add(&prompt->words, text);
    if (prompt->kind != PROMPT_COMMAND) {
        actions_run_words(mux, &prompt->words);
    } else if (*text) {
        strings_add(&mux->commands, text);
        actions_run(mux, text);
    }
    free_prompt(prompt);
}

static bool take_command_key(struct mux *mux, uint32_t chord)
{
    struct prompt *prompt = mux->prompt;
    const struct strings *earlier = &mux->commands;
    if (chord == VT_KEY_TAB) {
        char *completed = actions_complete(buf_text(&prompt->field.text));
        field_set(&prompt->field, completed);
        free(completed);
        return true;
    }
    if (chord == VT_KEY_UP || chord == CHORD_CTRL('p'))
        prompt->recalled += prompt->recalled < earlier->count;
    else if (chord == VT_KEY_DOWN || chord == CHORD_CTRL('n'))
        prompt->recalled -= prompt->recalled > 0;
    else
        return false;
    field_set(&prompt->field,
              prompt->recalled ? earlier->items[earlier->count - prompt->recalled] : "");
    return true;
}

void prompt_take(struct mux *mux, const struct vt_input *input)
{
    struct prompt *prompt = mux->prompt;
    const uint32_t chord = chord_of(input);
    const bool confirms = prompt->kind == PROMPT_CONFIRM;
    mux_redraw(mux);
    if (prompt->kind == PROMPT_SEARCH)
        take_search_key(mux, input);
    else if (confirms ? chord == 'y' || chord == 'Y' : chord_accepts(chord))
        answer(mux);
    else if (confirms || chord_cancels(chord))
        prompt_close(mux);
    else if (prompt->kind != PROMPT_COMMAND || !take_command_key(mux, chord))
        field_take(&prompt->field, input);
}

int prompt_compose(struct mux *mux, struct line *line)
{
    line_add(line, TONE_BAR_NOTABLE, "%s", mux->prompt->label);
    int x = field_compose(&mux->prompt->field, line, TONE_BAR_NOTABLE, mux->tty.columns);
    line_pad(line, TONE_BAR_NOTABLE, mux->tty.columns);
    return x;
}
