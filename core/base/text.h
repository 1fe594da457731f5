/* Keeping text text: on a screen, in a shell line, in a URL. */
#pragma once

#include "core/base/buf.h"

#include <stdbool.h>

bool text_equals(const char *a, const char *b);                /* either may be NULL */
bool text_equals_any_case(const char *text, const char *word); /* `text` may be NULL */
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
bool text_is_utf8(const char *text, size_t length);
/* Valid UTF-8 without control characters or direction overrides. */
bool text_is_printable(const char *text, size_t length);
/* Up to `most` ASCII letters, digits or bytes of `extra`; the first a letter, digit or _. */
bool text_is_word(const char *text, const char *extra, size_t most);
/* From 1 to `most` visible ASCII characters, so that it fits an HTTP header. It may be NULL. */
bool text_is_token(const char *text, size_t most);
/* Whether `text` holds the start of `secret`, as even an echo that was cut or escaped does. */
bool text_leaks(const char *text, const char *secret);
/* Cuts white space from both ends, in place. */
char *text_trim(char *text);
/* Copies `text`, ending it with "..." at a character's edge where it does not fit. */
void text_shorten(char *to, size_t size, const char *text);

/* Appends `text` with each byte that is not printable written as \xNN. */
void text_append_printable(struct buf *out, const char *text, size_t length);
/* Appends `text` quoted as one word of a POSIX shell line. */
void text_append_shell_word(struct buf *out, const char *text);
/* Appends `text` with all but unreserved characters percent-encoded. */
void text_append_url_part(struct buf *out, const char *text);
/* HOST:PORT, with an IPv6 address in brackets. */
NEVER_NULL char *text_authority(const char *host, uint16_t port);
