#include "core/base/error.h"

#include "core/base/text.h"

#include <string.h>

/* Takes over `text`. */
static int store(struct error *error, int code, char *text)
{
    code = error_negative(code > 0 ? -code : code);
    if (error) {
        struct buf printable = {0};
        text_append_printable(&printable, text, strlen(text));
        error->code = code;
        text_shorten(error->text, sizeof(error->text), buf_text(&printable));
        buf_free(&printable);
    }
    free(text);
    return code;
}

static int store_with_cause(struct error *error, int code, char *context, const char *cause)
{
    char *text = mem_format("%s: %s", context, cause);
    free(context);
    return store(error, code, text);
}

int error_format(struct error *error, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = mem_vformat(format, arguments);
    va_end(arguments);
    return store(error, code, text);
}

int error_format_errno(struct error *error, const char *format, ...)
{
    const int code = errno;
    va_list arguments;
    va_start(arguments, format);
    char *context = mem_vformat(format, arguments);
    va_end(arguments);
    return store_with_cause(error, code, context, strerror(code));
}

int error_format_prefix(struct error *error, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *context = mem_vformat(format, arguments);
    va_end(arguments);
    return store_with_cause(error, code, context, error ? error->text : "");
}
