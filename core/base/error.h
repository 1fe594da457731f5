/*
 * The one error convention: a function that can fail returns 0 or a negative errno, and on failure
 * fills its last parameter with one line that names the cause and, where there is one, the mend.
 * That parameter may be NULL. The text is always printable, whatever went into it.
 */
#pragma once

#include "core/base/mem.h"

#include <errno.h>

enum { ERROR_TEXT_SIZE = 768 };

/* What a caller may act on where the errno says too little. Nobody acts on the text. */
enum error_kind {
    ERROR_PLAIN,
    ERROR_PASSING,      /* the other side is busy or faulty, and the text says to try again */
    ERROR_NO_ROUTE,     /* whoever answered does not know that call */
    ERROR_WRONG_STATE,  /* it cannot be done in the present state */
    ERROR_UNKNOWN_PART, /* one side does not know a part of what the other sent */
};

struct error {
    int code; /* a negative errno; 0 while nothing has failed */
    char text[ERROR_TEXT_SIZE];
    enum error_kind kind; /* kept by error_prefix and error_from */
};

/* Each is an expression with the negative code as its value: `return error_set(...)`. */

/* `code` is an errno of either sign. */
#define error_set(error, code, ...) error_negative(error_format(error, code, __VA_ARGS__))
/* Takes the code from errno and ends the text with its description. */
#define error_errno(error, ...) error_negative(error_format_errno(error, __VA_ARGS__))
/* Puts "context: " before the text of an error that is set, and passes `code` on. */
#define error_prefix(error, code, ...) error_negative(error_format_prefix(error, code, __VA_ARGS__))
/* Copies an error that was kept. */
#define error_from(error, kept) error_negative(error_copy(error, kept))
/* Gives an error that is set a kind, and passes `code` on. */
#define error_mark(error, code, kind) error_negative(error_give_kind(error, code, kind))

int error_format(struct error *error, int code, const char *format, ...) PRINTF_LIKE(3, 4);
int error_format_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
int error_format_prefix(struct error *error, int code, const char *format, ...) PRINTF_LIKE(3, 4);
int error_copy(struct error *error, const struct error *kept);
int error_give_kind(struct error *error, int code, enum error_kind kind);

/* Inline, so that compilers and analysers see that a failure is never 0. */
static inline int error_negative(int code)
{
    return code < 0 ? code : -EIO;
}
