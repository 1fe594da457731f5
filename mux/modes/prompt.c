#include "mux/modes/prompt.h"

#include "core/base/text.h"
#include "mux/config/words.h"
#include "mux/modes/chord.h"

enum prompt_kind { PROMPT_COMMAND, PROMPT_WORD, PROMPT_GAP, PROMPT_CONFIRM };

struct prompt {
    enum prompt_kind kind;
    char *label;
    struct field field;
    struct strings words;
    size_t recalled; /* how many commands back */
};

static void release(void *state)
{
    struct prompt *prompt = state;
    free(prompt->label);
    buf_free(&prompt->field.text);
    strings_free(&prompt->words);
    free(prompt);
}

static void open_prompt(struct ui *ui, enum prompt_kind kind, char *label, const char *initial,
                        const char *const *words)
{
    struct prompt *prompt = MEM_NEW(struct prompt);
    prompt->kind = kind;
    prompt->label = label;
    field_set(&prompt->field, initial);
    strings_add_all(&prompt->words, (char *const *)words);
    /* Once the focused pane has left, the answer would be taken for another. */
    mode_open(ui, &prompt_mode, prompt, layout_pane(ui->layout));
}

void prompt_for_command(struct ui *ui, const char *initial)
{
    open_prompt(ui, PROMPT_COMMAND, mem_string(":"), initial, NULL);
}

void prompt_for_word(struct ui *ui, const char *label, const char *initial,
                     const char *const *words)
{
    open_prompt(ui, PROMPT_WORD, mem_format("(%s) ", label), initial, words);
}

void prompt_to_fill(struct ui *ui, const char *label, const char *initial, const char *line)
{
    open_prompt(ui, PROMPT_GAP, mem_format("%s ", label), initial, (const char *[]){line, NULL});
}

void prompt_to_confirm_line(struct ui *ui, const char *question, const char *line)
{
    const char *hint = text_ends_with(question, "(y/n)") ? "" : " (y/n)";
    open_prompt(ui, PROMPT_CONFIRM, mem_format("%s%s ", question, hint), "",
                (const char *[]){line, NULL});
}

void prompt_to_confirm(struct ui *ui, const char *question, const char *const *words)
{
    struct buf line = {0};
    words_append(&line, (char *const *)words);
    prompt_to_confirm_line(ui, question, buf_text(&line));
    buf_free(&line);
}

/* The command may open another prompt. */
static void answer(struct mode *mode)
{
    struct ui *ui = mode->ui;
    struct prompt *prompt = mode->state;
    const enum prompt_kind kind = prompt->kind;
    struct strings words = prompt->words;
    char *text = buf_take(&prompt->field.text);
    prompt->words = (struct strings){0};
    mode_close(mode);
    if (kind == PROMPT_WORD)
        strings_add(&words, text);
    if (kind == PROMPT_GAP) {
        char *line = words_fill(words.items[0], text);
        ui->commands.run(ui, line);
        free(line);
    } else if (kind == PROMPT_CONFIRM) {
        ui->commands.run(ui, words.items[0]);
    } else if (kind == PROMPT_WORD) {
        ui->commands.run_words(ui, &words);
    } else if (*text) {
        strings_add(&ui->typed, text);
        ui->commands.run(ui, text);
    }
    strings_free(&words);
    free(text);
}

static bool take_command_key(struct ui *ui, struct prompt *prompt, uint32_t chord)
{
    const struct strings *earlier = &ui->typed;
    if (chord == VT_KEY_TAB) {
        char *completed = ui->commands.complete(buf_text(&prompt->field.text));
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

static void take(struct mode *mode, const struct vt_input *input)
{
    struct prompt *prompt = mode->state;
    const uint32_t chord = chord_of(input);
    const bool confirms = prompt->kind == PROMPT_CONFIRM;
    if (confirms ? chord == 'y' || chord == 'Y' : chord_accepts(chord))
        answer(mode);
    else if (confirms || chord_cancels(chord))
        mode_close(mode);
    else if (prompt->kind != PROMPT_COMMAND || !take_command_key(mode->ui, prompt, chord))
        field_take(&prompt->field, input);
}

struct tty_cursor prompt_draw(struct ui *ui, const char *label, struct field *field,
                              struct rect area)
{
    struct line line = {0};
    line_add(&line, TONE_MESSAGE, "%s", label);
    const int x = field_compose(field, &line, TONE_MESSAGE, area.width);
    line_pad(&line, TONE_MESSAGE, area.width);
    line_paint(&line, ui->tty, 0, area.y, area.width);
    line_free(&line);
    return (struct tty_cursor){.visible = true, .x = x, .y = area.y};
}

static struct tty_cursor draw(struct mode *mode, struct rect area)
{
    struct prompt *prompt = mode->state;
    return prompt_draw(mode->ui, prompt->label, &prompt->field, area);
}

const struct mode_kind prompt_mode = {
    .name = "prompt", .place = MODE_IN_BAR, .take = take, .draw = draw, .release = release};
