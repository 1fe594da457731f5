/* The syntax of a .tmux.conf. */
#include "core/base/places.h"
#include "core/base/text.h"
#include "core/vt/unicode.h"
#include "mux/config/words.h"

#include <ctype.h>
#include <string.h>

#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

enum { BRACES_MAX = 8, WORD_MAX = 64 * 1024 };

static bool ends_word(char character)
{
    return strchr(" \t\n", character) != NULL;
}

static void take_variable(struct words_file *file, struct buf *word)
{
    const bool braced = file->at[1] == '{';
    const char *start = file->at + 1 + braced;
    const size_t length = isdigit((uint8_t)*start) ? 0 : strspn(start, NAME_BYTES);
    if (length == 0 || (braced && start[length] != '}')) {
        buf_append_byte(word, (uint8_t)*file->at++);
        return;
    }
    char *name = mem_copy(start, length);
    const char *value = words_variable(file->variables, name);
    value = value ? value : getenv(name);
    buf_append_text(word, value ? value : "");
    file->at = start + length + braced;
    free(name);
}

static uint32_t take_digits(struct words_file *file, size_t count, int base)
{
    char *digits = mem_copy(file->at, count);
    const uint32_t number = (uint32_t)strtoul(digits, NULL, base);
    file->at += count;
    free(digits);
    return number;
}

/* The file is past the backslash. */
static void take_escape(struct words_file *file, struct buf *word)
{
    static const char LETTERS[] = "enrt";
    const char *letter = strchr(LETTERS, *file->at);
    const size_t hex_digits = *file->at == 'U' ? 8 : 4;
    char text[VT_UTF8_MAX];
    if (strspn(file->at, "01234567") >= 3) {
        buf_append_byte(word, (uint8_t)take_digits(file, 3, 8));
    } else if (tolower((uint8_t)*file->at) == 'u' &&
               strspn(file->at + 1, "0123456789abcdefABCDEF") >= hex_digits) {
        file->at++;
        const uint32_t code = take_digits(file, hex_digits, 16);
        buf_append(word, text, vt_utf8_encode(vt_code_width(code) < 0 ? '?' : code, text));
    } else {
        buf_append_byte(word, (uint8_t)(letter ? "\033\n\r\t"[letter - LETTERS] : *file->at));
        file->at++;
    }
}

/* Before tmux 3 the key \ needed no quoting, and many files still have it so. */
static bool is_bare_backslash(const char *at, struct buf *word)
{
    return at[1] == ' ' && (word->length == 0 || text_ends_with(buf_text(word), "-"));
}

static bool is_separator(const char *at)
{
    return at[0] == '\\' && at[1] == ';' && ends_word(at[2]);
}

static int take_word(struct words_file *file, bool in_braces, struct buf *word, struct error *error)
{
    char quote = '\0';
    for (char next = '\0'; (next = *file->at) && word->length < WORD_MAX;) {
        const bool closes = in_braces && next == '}' && !strchr(buf_text(word), '{');
        if (!quote && (ends_word(next) || next == ';' || closes || is_separator(file->at)))
            return 0;
        if (next == '\\' && file->at[1] == '\n') {
            file->at += 2;
        } else if (quote ? next == quote : next == '"' || next == '\'') {
            quote = quote ? '\0' : next;
            file->at++;
        } else if (next == '\\' && quote != '\'' && file->at[1] &&
                   (quote || !is_bare_backslash(file->at, word))) {
            file->at++;
            take_escape(file, word);
        } else if (next == '$' && quote != '\'') {
            take_variable(file, word);
        } else if (next == '~' && quote != '\'' && word->length == 0 && file->at[1] == '/') {
            buf_append_text(word, places_home());
            file->at++;
        } else if (next == '\n') {
            break;
        } else {
            buf_append_byte(word, (uint8_t)*file->at++);
        }
    }
    if (word->length >= WORD_MAX)
        return error_set(error, E2BIG, "a word is over %d bytes", WORD_MAX);
    return quote ? error_set(error, EINVAL, "a quote (%c) is not closed", quote) : 0;
}

static int take_commands(struct words_file *file, int depth, struct buf *line, struct error *error);

/* Commands in braces are one word. */
static int take_operand(struct words_file *file, int depth, struct buf *line, struct error *error)
{
    struct buf word = {0};
    int result = 0;
    if (*file->at != '{' || text_ends_with(buf_text(line), "-t ")) {
        result = take_word(file, depth > 0, &word, error);
    } else if (depth == BRACES_MAX) {
        result = error_set(error, E2BIG, "braces are more than %d deep", BRACES_MAX);
    } else {
        file->at++;
        result = take_commands(file, depth + 1, &word, error);
    }
    words_append_one(line, buf_text(&word));
    buf_append_byte(line, ' ');
    buf_free(&word);
    return result;
}

static int take_commands(struct words_file *file, int depth, struct buf *line, struct error *error)
{
    int result = 0;
    while (result == 0 && *file->at && *file->at != (depth > 0 ? '}' : '\n')) {
        const char *at = file->at;
        if (*at == '#' && (at[1] != '{' || line->length == 0)) {
            file->at = strchrnul(at, '\n');
        } else if (*at == ';' || *at == '\n' || is_separator(at)) {
            buf_append_text(line, *at == '\\' ? "\\; " : line->length > 0 ? "; " : "");
            file->at += 1 + (*at == '\\');
        } else if (ends_word(*at) || (*at == '\\' && at[1] == '\n')) {
            file->at += 1 + (*at == '\\');
        } else {
            result = take_operand(file, depth, line, error);
        }
    }
    if (result == 0 && depth > 0 && *file->at != '}')
        return error_set(error, EINVAL, "a brace is not closed");
    file->at += result == 0 && *file->at;
    return result;
}

int words_take_statement(struct words_file *file, struct buf *line, struct error *error)
{
    const char *end = strchrnul(file->at, '\n');
    const int result = take_commands(file, 0, line, error);
    if (result < 0)
        file->at = end + (*end != '\0');
    return result;
}
