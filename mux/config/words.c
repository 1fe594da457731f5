#include "mux/config/words.h"

#include "core/base/text.h"

#include <string.h>

static int take_word(const char **line, struct strings *words, struct error *error)
{
    struct buf word = {0};
    char quote = '\0';
    const char *at = *line;
    for (; *at && (quote || !strchr(" \t;", *at)); at++) {
        if (*at == '\\' && quote != '\'' && at[1])
            buf_append_byte(&word, (uint8_t) * ++at);
        else if (quote ? *at == quote : *at == '"' || *at == '\'')
            quote = quote ? '\0' : *at;
        else
            buf_append_byte(&word, (uint8_t)*at);
    }
    *line = at;
    strings_adopt(words, buf_take(&word));
    return quote ? error_set(error, EINVAL, "a quote (%c) is not closed", quote) : 0;
}

static bool is_binding(const struct strings *words)
{
    return words->count > 0 &&
           (text_equals(words->items[0], "bind") || text_equals(words->items[0], "bind-key"));
}

int words_take(const char **line, struct strings *words, struct error *error)
{
    for (int result = 0; result == 0; result = take_word(line, words, error)) {
        *line += strspn(*line, " \t");
        *line += text_starts_with(*line, "\\; ") && !is_binding(words);
        if (!**line || **line == ';') {
            *line += **line == ';';
            return 0;
        }
    }
    return -EINVAL;
}

void words_append_one(struct buf *line, const char *word)
{
    if (*word && !strpbrk(word, " \t;'\"\\"))
        buf_append_text(line, word);
    else
        text_append_shell_word(line, word);
}

void words_append(struct buf *line, char *const *words)
{
    for (; *words; words++) {
        words_append_one(line, *words);
        buf_append_text(line, words[1] ? " " : "");
    }
}

void words_append_commands(struct buf *line, char *const *words)
{
    const bool is_line = words[0] && !words[1];
    for (; *words; words++) {
        if (is_line || text_equals(*words, ";"))
            buf_append_text(line, *words);
        else
            words_append_one(line, *words);
        buf_append_text(line, words[1] ? " " : "");
    }
}

static char *fill_word(const char *word, const char *answer)
{
    struct buf filled = {0};
    while (*word) {
        const bool is_gap = word[0] == '%' && (word[1] == '%' || word[1] == '1');
        buf_append(&filled, is_gap ? answer : word, is_gap ? strlen(answer) : 1);
        word += is_gap ? 2 + (word[2] == '%') : 1;
    }
    return buf_take(&filled);
}

char *words_fill(const char *line, const char *answer)
{
    struct buf filled = {0};
    while (*line) {
        struct strings words = {0};
        words_take(&line, &words, NULL);
        for (size_t i = 0; i < words.count; i++) {
            char *word = fill_word(words.items[i], answer);
            words_append_one(&filled, word);
            buf_append_text(&filled, i + 1 < words.count ? " " : "; ");
            free(word);
        }
        strings_free(&words);
    }
    return buf_take(&filled);
}

const char *words_variable(const struct strings *variables, const char *name)
{
    const size_t length = strlen(name);
    for (size_t i = 0; i < variables->count; i++) {
        if (strncmp(variables->items[i], name, length) == 0 && variables->items[i][length] == '=')
            return variables->items[i] + length + 1;
    }
    return NULL;
}
