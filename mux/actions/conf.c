#include "mux/actions/conf.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "mux/config/words.h"
#include "mux/format/scope.h"

#include <sys/stat.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { FILE_MAX = 1024 * 1024, QUOTED_MAX = 100, CONDITIONS_MAX = 32 };

enum branch { BRANCH_TAKEN, BRANCH_AWAITED, BRANCH_PAST };

struct conf {
    struct ui *ui;
    struct script script;
    const char *path;
    enum branch branches[CONDITIONS_MAX + 1]; /* of the open %if lines, from 1 on */
    size_t depth;
    size_t skipped;
};

static enum branch weigh(const struct conf *conf, const char *condition)
{
    const struct scope scope = {.config = conf->script.config};
    const struct format_source source = scope_source(&scope);
    return format_holds(&source, condition ? condition : "") ? BRANCH_TAKEN : BRANCH_AWAITED;
}

static int take_directive(struct conf *conf, char *const *words, struct error *error)
{
    enum branch *branch = &conf->branches[conf->depth];
    if (text_equals(words[0], "%if") && conf->depth < CONDITIONS_MAX)
        conf->branches[++conf->depth] =
            *branch == BRANCH_TAKEN ? weigh(conf, words[1]) : BRANCH_PAST;
    else if (text_equals(words[0], "%elif") && conf->depth > 0)
        *branch = *branch == BRANCH_AWAITED ? weigh(conf, words[1]) : BRANCH_PAST;
    else if (text_equals(words[0], "%else") && conf->depth > 0)
        *branch = *branch == BRANCH_AWAITED ? BRANCH_TAKEN : BRANCH_PAST;
    else if (text_equals(words[0], "%endif") && conf->depth > 0)
        conf->depth--;
    else
        return error_set(error, EINVAL, "%s is out of place", words[0]);
    return 0;
}

static bool is_assignment(const char *word)
{
    char *name = mem_copy(word, strcspn(word, "="));
    const bool is = strchr(word, '=') && text_is_word(name, "_", FILE_MAX);
    free(name);
    return is;
}

static int run_statement(struct conf *conf, const char *line, struct error *error)
{
    struct strings words = {0};
    const char *rest = line;
    int result = words_take(&rest, &words, error);
    char *const *first = words.count > 0 ? words.items : (char *[]){"", NULL};
    first += text_equals(*first, "%hidden") && first[1];
    if (result == 0 && **first == '%') {
        result = take_directive(conf, first, error);
    } else if (result == 0 && conf->branches[conf->depth] == BRANCH_TAKEN) {
        if (!is_assignment(*first))
            result = actions_run_inside(conf->ui, &conf->script, line, error);
        else if ((result = shell_line_check(*first, error)) == 0)
            strings_set_variable(&conf->script.config->environment, mem_string(*first));
    }
    strings_free(&words);
    return result;
}

static void note_skipped(struct conf *conf, size_t number, const char *text, const char *reason)
{
    char quoted[QUOTED_MAX];
    char *first_line = mem_copy(text, strcspn(text, "\n"));
    text_shorten(quoted, sizeof(quoted), text_trim(first_line));
    char *note = mem_format("%s:%zu: %s: %s", conf->path, number, quoted, reason);
    struct buf shown = {0};
    text_append_printable(&shown, note, strlen(note));
    if (conf->ui)
        messages_log(conf->ui->display, buf_text(&shown));
    if (conf->script.report)
        strings_add(&conf->script.report->skipped, buf_text(&shown));
    conf->skipped++;
    buf_free(&shown);
    free(note);
    free(first_line);
}

static void run_statements(struct conf *conf, const char *text)
{
    struct words_file file = {text, &conf->script.config->environment};
    for (size_t number = 1; *file.at && !task_is_cancelled(conf->script.task);) {
        const char *start = file.at;
        struct buf line = {0};
        struct error error;
        int result = words_take_statement(&file, &line, &error);
        if (conf->script.report)
            conf->script.report->lines += result < 0 || line.length > 0;
        if (result < 0 || run_statement(conf, buf_text(&line), &error) < 0)
            note_skipped(conf, number, start, error.text);
        for (; start < file.at; start++)
            number += *start == '\n';
        buf_free(&line);
    }
}

/* With every kind of line end as a line feed. */
static int read_text(const char *path, struct buf *text, struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        return error_set(error, EINVAL, "%s is a pipe, not a file", path);
    int result = file_read(path, FILE_MAX, text, error);
    char *bytes = buf_text(text);
    if (result == 0 && strlen(bytes) != text->length)
        return error_set(error, EINVAL, "%s is not plain text: save it as UTF-8", path);
    size_t length = 0;
    for (const char *at =
             bytes + (text_starts_with(bytes, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
         *at; at++) {
        if (*at != '\r' || at[1] != '\n')
            bytes[length++] = (char)(*at == '\r' ? '\n' : *at);
    }
    buf_truncate(text, length);
    return result;
}

int conf_source(struct ui *ui, const struct script *script, const char *path, struct error *error)
{
    struct conf conf = {.ui = ui, .script = *script, .path = path};
    struct buf text = {0};
    conf.script.is_from_file = true;
    const int result = read_text(path, &text, error);
    if (result == 0)
        run_statements(&conf, buf_text(&text));
    if (ui && !script->is_starting && conf.skipped > 0)
        messages_show(ui->display, "%zu line%s of %s skipped: show-messages says why", conf.skipped,
                      conf.skipped == 1 ? "" : "s", path);
    buf_free(&text);
    return result;
}
