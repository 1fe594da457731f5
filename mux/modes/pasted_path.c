#include "mux/modes/pasted_path.h"

#include "core/base/buf.h"
#include "core/base/path.h"
#include "core/base/text.h"

#include <curl/curl.h>
#include <string.h>

enum { ENCODED_MAX = 3 * PATH_LENGTH_LIMIT };

/* As a shell reads a word, but that a space stays. NULL if a quote is left open. */
static char *unquote(const char *text)
{
    struct buf word = {0};
    char quote = '\0';
    for (; *text; text++) {
        const bool escapes =
            *text == '\\' && text[1] && quote != '\'' && (!quote || strchr("\"\\$`", text[1]));
        if (escapes)
            buf_append_byte(&word, (uint8_t) * ++text);
        else if (*text == quote)
            quote = '\0';
        else if (!quote && (*text == '\'' || *text == '"'))
            quote = *text;
        else
            buf_append_byte(&word, (uint8_t)*text);
    }
    if (!quote)
        return buf_take(&word);
    buf_free(&word);
    return NULL;
}

static char *resolve(const char *word, const char *home)
{
    if (text_starts_with(word, "~/"))
        return path_join(home, word + 2);
    if (!text_starts_with(word, "file://"))
        return *word == '/' ? mem_string(word) : NULL;
    word += strlen("file://");
    word += text_starts_with(word, "localhost/") ? strlen("localhost") : 0;
    char *decoded = mem_require(curl_easy_unescape(NULL, word, 0, NULL));
    char *path = *decoded == '/' ? mem_string(decoded) : NULL;
    curl_free(decoded);
    return path;
}

char *pasted_path_read(const char *text, size_t size, const char *home)
{
    if (size == 0 || size > ENCODED_MAX || memchr(text, '\0', size))
        return NULL;
    char *copy = mem_copy(text, size);
    const char *line = text_trim(copy);
    /* Without quotes around it or escapes in it, an apostrophe is a part of the name. */
    const bool is_quoted = *line == '\'' || *line == '"' || strchr(line, '\\');
    char *word = is_quoted ? unquote(line) : mem_string(line);
    char *path = word && !strpbrk(line, "\r\n") ? resolve(word, home) : NULL;
    free(word);
    free(copy);
    return path;
}
