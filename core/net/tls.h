/* OpenSSL's settings for each end of a connection. */
#pragma once

#include "core/base/error.h"

#include <openssl/types.h>

/* The sets of authorities that have been loaded, since each takes tens of milliseconds. */
struct tls_cache;

NEVER_NULL struct tls_cache *tls_cache_new(void);
/* NULL is allowed. */
void tls_cache_free(struct tls_cache *cache);

/* A client that accepts only a certificate for `host`. A NULL `ca_file` means the system's. */
int tls_new_client(struct tls_cache *cache, const char *ca_file, const char *host, SSL **tls,
                   struct error *error);
int tls_new_server_context(const char *cert_file, const char *key_file, SSL_CTX **context,
                           struct error *error);
