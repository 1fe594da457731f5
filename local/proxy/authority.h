/*
 * The certificate authority that one sandbox trusts, so that the proxy can add a key to its
 * requests. Its own key is only ever in memory.
 */
#pragma once

#include "core/base/buf.h"

#include <openssl/types.h>

struct authority;

NEVER_NULL struct authority *authority_new(void);
/* NULL is allowed. */
void authority_free(struct authority *authority);
/* Appends its certificate, in PEM. */
void authority_append_certificate(const struct authority *authority, struct buf *out);
/* The server's side of a TLS connection that passes for `host` and offers only HTTP/1.1. */
NEVER_NULL SSL *authority_impersonate(struct authority *authority, const char *host);
/* Appends the certificates of a PEM file, and nothing else that it may hold. */
void authority_append_others(const char *path, struct buf *out);
