#include "mux/format/styled.h"

#include "core/base/text.h"
#include "mux/config/style.h"

enum { OUTPUTS_MAX = 256, OUTPUT_BYTES = 1024, RUN_MS = 30000 };

/* What a #() line printed for one pane. */
struct output {
    struct list_link link;
    struct display *display;
    char *format;
    uint64_t pane;             /* its key */
    struct shell_line running; /* its text is NULL between runs */
    int64_t due;
    char text[OUTPUT_BYTES];
};

static int64_t interval_ms(const struct config *config)
{
    return (int64_t)config_number(config, OPTION_STATUS_INTERVAL) * 1000;
}

static void run(struct task *task, void *argument)
{
    struct output *output = argument;
    struct buf printed = {0};
    shell_line_run(task, &output->running, NULL, clock_ms() + RUN_MS, &printed, NULL);
    char *text = buf_text(&printed);
    while (printed.length > 0 && text[printed.length - 1] == '\n')
        text[--printed.length] = '\0';
    text_shorten(output->text, sizeof(output->text),
                 strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text);
    buf_free(&printed);
    shell_line_free(&output->running);
    output->running = (struct shell_line){0};
    display_redraw(output->display);
}

static void forget(struct ui *ui, struct output *output)
{
    list_remove(&ui->outputs, &output->link);
    free(output->format);
    free(output);
}

void styled_forget_outputs(struct ui *ui)
{
    LIST_EACH (output, &ui->outputs, struct output, link)
        forget(ui, output);
}

/* At the limit, one that is overdue gives way; else NULL. */
static struct output *find(struct ui *ui, const char *format, uint64_t pane)
{
    struct output *spare = NULL;
    LIST_EACH (output, &ui->outputs, struct output, link) {
        if (output->pane == pane && text_equals(output->format, format))
            return output;
        spare = !output->running.text && output->due + RUN_MS < clock_ms() ? output : spare;
    }
    if (spare)
        forget(ui, spare);
    if (ui->outputs.count == OUTPUTS_MAX)
        return NULL;
    struct output *output = MEM_NEW(struct output);
    *output = (struct output){.display = ui->display, .format = mem_string(format), .pane = pane};
    list_append(&ui->outputs, &output->link);
    return output;
}

/* It runs by the clock alone, so a sandbox that keeps changing its title starts no more shells. */
static const char *output_of(const void *context, const char *format)
{
    const struct scope *scope = context;
    const bool is_about_pane = scope->pane && (strchr(format, '#') || strstr(format, "EASEL_"));
    struct output *output = find(scope->ui, format, is_about_pane ? scope->pane->key : 0);
    if (!output)
        return "";
    if (!output->running.text && output->due <= clock_ms()) {
        const int64_t interval = interval_ms(scope->config);
        output->due = interval > 0 ? clock_ms() + interval : CLOCK_NEVER - RUN_MS;
        output->running = scope_shell_line(*scope, format);
        task_group_spawn(scope->ui->display->jobs, run, output);
    }
    if (!output->running.text)
        display_redraw_at(scope->ui->display, output->due);
    return output->text;
}

static char *expand(struct scope scope, const char *format)
{
    struct format_source source = scope_source(&scope);
    source.output_of = output_of;
    if (!strchr(format, '%'))
        return format_styled(&source, format);
    char *timed = scope_timed(format);
    char *text = format_styled(&source, timed);
    free(timed);
    const int64_t interval = interval_ms(scope.config);
    if (interval > 0)
        display_redraw_at(scope.ui->display, clock_ms() + interval - clock_wall_ms() % interval);
    return text;
}

void styled_add(struct scope scope, enum option option, struct vt_style base, struct line *line)
{
    char *whole = expand(scope, options_text(&scope.config->options, option));
    struct vt_style style = base;
    struct buf run = {0};
    for (char *at = whole; *at; at++) {
        char *end = at[0] == '#' && at[1] == '[' ? strchr(at, ']') : NULL;
        if (!end) {
            buf_append_byte(&run, (uint8_t)*at);
            at += at[0] == '#' && at[1] == '#';
            continue;
        }
        line_add_styled(line, style, buf_text(&run));
        buf_truncate(&run, 0);
        *end = '\0';
        style_apply(at + 2, base, &style, NULL);
        at = end;
    }
    line_add_styled(line, style, buf_text(&run));
    buf_free(&run);
    free(whole);
}

struct vt_style styled_look(struct scope scope, enum option option, struct vt_style base)
{
    const char *text = options_text(&scope.config->options, option);
    struct vt_style style = base;
    if (!strstr(text, "#{")) {
        style_apply(text, base, &style, NULL);
        return style;
    }
    char *format = mem_format("#[%s]", text);
    char *expanded = scope_text(scope, format);
    expanded[strcspn(expanded, "]")] = '\0';
    style_apply(expanded + 2, base, &style, NULL);
    free(expanded);
    free(format);
    return style;
}
