#include "core/net/tls.h"

#include "core/base/map.h"

#include <openssl/ssl.h>

struct tls_cache {
    struct map *contexts; /* by ca_file */
};

struct tls_cache *tls_cache_new(void)
{
    struct tls_cache *cache = MEM_NEW(struct tls_cache);
    cache->contexts = map_new();
    return cache;
}

static void free_context(void *context)
{
    SSL_CTX_free(context);
}

void tls_cache_free(struct tls_cache *cache)
{
    if (cache)
        map_free(cache->contexts, free_context);
    free(cache);
}

static SSL_CTX *new_context(const SSL_METHOD *method)
{
    SSL_CTX *context = mem_require(SSL_CTX_new(method));
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    return context;
}

static SSL_CTX *client_context(struct tls_cache *cache, const char *ca_file)
{
    SSL_CTX *context = map_get_text(cache->contexts, ca_file ? ca_file : "");
    if (context)
        return context;
    context = new_context(TLS_client_method());
    if (!(ca_file ? SSL_CTX_load_verify_file(context, ca_file)
                  : SSL_CTX_set_default_verify_paths(context))) {
        SSL_CTX_free(context);
        return NULL;
    }
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    map_put_text(cache->contexts, ca_file ? ca_file : "", context);
    return context;
}

int tls_new_client(struct tls_cache *cache, const char *ca_file, const char *host, SSL **tls,
                   struct error *error)
{
    SSL_CTX *context = client_context(cache, ca_file);
    if (!context)
        return error_set(error, EIO, "no certificate can be read from the provider's ca_file");
    *tls = mem_require(SSL_new(context));
    X509_VERIFY_PARAM *expected = SSL_get0_param(*tls);
    if (!X509_VERIFY_PARAM_set1_ip_asc(expected, host) &&
        !(X509_VERIFY_PARAM_set1_host(expected, host, 0) && SSL_set_tlsext_host_name(*tls, host))) {
        SSL_free(*tls);
        return error_set(error, EINVAL, "'%.40s' is not a name that a certificate can have", host);
    }
    SSL_set_connect_state(*tls);
    return 0;
}

int tls_new_server_context(const char *cert_file, const char *key_file, SSL_CTX **context,
                           struct error *error)
{
    *context = new_context(TLS_server_method());
    if (SSL_CTX_use_certificate_chain_file(*context, cert_file) == 1 && key_file &&
        SSL_CTX_use_PrivateKey_file(*context, key_file, SSL_FILETYPE_PEM) == 1 &&
        SSL_CTX_check_private_key(*context) == 1)
        return 0;
    SSL_CTX_free(*context);
    *context = NULL;
    return error_set(error, EINVAL, "cert_file and key_file are not a readable pair");
}
