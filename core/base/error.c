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
        error->kind = ERROR_PLAIN;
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
    const enum error_kind kind = error ? error->kind : ERROR_PLAIN;
    code = store_with_cause(error, code, context, error ? error->text : "");
    return error_give_kind(error, code, kind);
}

int error_copy(struct error *error, const struct error *kept)
{
    const enum error_kind kind = kept->kind;
    return error_give_kind(error, store(error, kept->code, mem_string(kept->text)), kind);
}

int error_give_kind(struct error *error, int code, enum error_kind kind)
{
    if (error)
        error->kind = kind;
    return code;
}
