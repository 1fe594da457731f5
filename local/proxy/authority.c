#include "local/proxy/authority.h"

#include "core/base/random.h"

#include <arpa/inet.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <stdbool.h>
#include <string.h>

enum { AUTHORITY_DAYS = 3650, HOST_DAYS = 30 };

struct authority {
    EVP_PKEY *key;
    X509 *certificate;
    EVP_PKEY *host_key;
    SSL_CTX *context; /* made when it is first needed */
};

static X509 *begin_certificate(EVP_PKEY *key, const char *name, int days)
{
    X509 *made = mem_require(X509_new());
    X509_set_version(made, X509_VERSION_3);
    ASN1_INTEGER_set_uint64(X509_get_serialNumber(made), random_u64() >> 1 | 1);
    X509_time_adj_ex(X509_getm_notBefore(made), -1, 0, NULL);
    X509_time_adj_ex(X509_getm_notAfter(made), days, 0, NULL);
    X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "O", MBSTRING_ASC,
                               (const unsigned char *)name, -1, -1, 0);
    X509_set_pubkey(made, key);
    return made;
}

static void extend(X509 *certificate, X509 *issuer, int kind, const char *value)
{
    X509V3_CTX context = {0};
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    X509_EXTENSION *extension = mem_require(X509V3_EXT_conf_nid(NULL, &context, kind, value));
    X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
}

/* Strict clients, such as Python's, insist on the key identifiers. */
static void sign(const struct authority *authority, X509 *certificate)
{
    X509_set_issuer_name(certificate, X509_get_subject_name(authority->certificate));
    extend(certificate, authority->certificate, NID_subject_key_identifier, "hash");
    if (certificate != authority->certificate)
        extend(certificate, authority->certificate, NID_authority_key_identifier, "keyid");
    X509_sign(certificate, authority->key, EVP_sha256());
}

struct authority *authority_new(void)
{
    struct authority *authority = MEM_NEW(struct authority);
    authority->key = mem_require(EVP_EC_gen("P-256"));
    X509 *own = begin_certificate(authority->key, "easel sandbox authority", AUTHORITY_DAYS);
    authority->certificate = own;
    extend(own, own, NID_basic_constraints, "critical,CA:TRUE,pathlen:0");
    extend(own, own, NID_key_usage, "critical,keyCertSign,cRLSign");
    sign(authority, own);
    return authority;
}

void authority_free(struct authority *authority)
{
    if (!authority)
        return;
    SSL_CTX_free(authority->context);
    EVP_PKEY_free(authority->host_key);
    X509_free(authority->certificate);
    EVP_PKEY_free(authority->key);
    free(authority);
}

static void append_pem(X509 *certificate, struct buf *out)
{
    BIO *memory = mem_require(BIO_new(BIO_s_mem()));
    PEM_write_bio_X509(memory, certificate);
    char *text = NULL;
    const long length = BIO_get_mem_data(memory, &text);
    buf_append(out, text, (size_t)length);
    BIO_free(memory);
}

void authority_append_certificate(const struct authority *authority, struct buf *out)
{
    append_pem(authority->certificate, out);
}

void authority_append_others(const char *path, struct buf *out)
{
    BIO *file = BIO_new_file(path, "re");
    for (X509 *found; file && (found = PEM_read_bio_X509(file, NULL, NULL, NULL)); X509_free(found))
        append_pem(found, out);
    BIO_free(file);
}

static int choose_protocol(SSL *tls, const unsigned char **chosen, unsigned char *chosen_length,
                           const unsigned char *offered, unsigned offered_length, void *unused)
{
    (void)tls, (void)unused;
    static const unsigned char ours[] = "\x08http/1.1";
    const int outcome = SSL_select_next_proto((unsigned char **)chosen, chosen_length, ours,
                                              sizeof ours - 1, offered, offered_length);
    return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

static void prepare_context(struct authority *authority)
{
    authority->host_key = mem_require(EVP_EC_gen("P-256"));
    authority->context = mem_require(SSL_CTX_new(TLS_server_method()));
    SSL_CTX_set_alpn_select_cb(authority->context, choose_protocol, NULL);
    SSL_CTX_set_session_cache_mode(authority->context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(authority->context, 0);
}

SSL *authority_impersonate(struct authority *authority, const char *host)
{
    if (!authority->context)
        prepare_context(authority);
    struct in_addr address;
    const bool is_address = strchr(host, ':') || inet_pton(AF_INET, host, &address) == 1;
    char *names = mem_format("%s:%s", is_address ? "IP" : "DNS", host);
    X509 *certificate = begin_certificate(authority->host_key, "easel egress proxy", HOST_DAYS);
    extend(certificate, authority->certificate, NID_subject_alt_name, names);
    extend(certificate, authority->certificate, NID_ext_key_usage, "serverAuth");
    sign(authority, certificate);
    SSL *tls = mem_require(SSL_new(authority->context));
    SSL_use_certificate(tls, certificate);
    SSL_use_PrivateKey(tls, authority->host_key);
    SSL_set_accept_state(tls);
    X509_free(certificate);
    free(names);
    return tls;
}
