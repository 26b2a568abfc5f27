/* Each way to derive a secret. The context is often kept for a later step, while its keys are changed or freed. */
#include "difference.h"

static EVP_PKEY_CTX *context;

void end_exchanges(void)
{
    EVP_PKEY_CTX_free(context);
    context = NULL;
}

/* They last until the next call. */
static const OSSL_PARAM *some_settings(void)
{
    static int mode;
    static size_t length;
    static const OSSL_PARAM cofactor[] = {OSSL_PARAM_int(OSSL_EXCHANGE_PARAM_EC_ECDH_COFACTOR_MODE, &mode),
                                          OSSL_PARAM_END};
    static const OSSL_PARAM plain[] = {OSSL_PARAM_utf8_string(OSSL_EXCHANGE_PARAM_KDF_TYPE, "", 0), OSSL_PARAM_END};
    static const OSSL_PARAM kdf[] = {
        OSSL_PARAM_octet_string(OSSL_EXCHANGE_PARAM_KDF_UKM, "shared", 6),
        OSSL_PARAM_utf8_string(OSSL_EXCHANGE_PARAM_KDF_TYPE, "X963KDF", 7),
        OSSL_PARAM_utf8_string(OSSL_EXCHANGE_PARAM_KDF_DIGEST, "SHA256", 6),
        OSSL_PARAM_size_t(OSSL_EXCHANGE_PARAM_KDF_OUTLEN, &length),
        OSSL_PARAM_END,
    };
    const OSSL_PARAM *const lists[] = {cofactor, cofactor, cofactor, plain, kdf, kdf + 1};
    mode = (int)below(4) - 1;
    length = 16 * (1 + below(4));
    return PICK(lists);
}

static int get(void *object, OSSL_PARAM *params)
{
    return EVP_PKEY_CTX_get_params(object, params);
}

static void derive_bytes(void)
{
    static const size_t rooms[] = {ROOM, ROOM, ROOM, 0, 5, 30};
    struct bytes secret = {0};
    SHOW(EVP_PKEY_derive(context, NULL, &secret.length));
    SHOW(secret.length);
    if (one_in(2))
        secret.length = PICK(rooms);
    if (SHOW(EVP_PKEY_derive(context, secret.data, &secret.length)) > 0)
        show_bytes("secret", secret.data, secret.length + 1); /* and the byte after it, which must be untouched */
}

static void derive_symmetric_key(void)
{
#if SINCE(3, 6)
    const unsigned char *secret;
    size_t length;
    static const char *const types[] = {"AES", "GENERIC-SECRET", "2.16.840.1.101.3.4.1"};
    const char *type = PICK(types);
    EVP_SKEY *key = EVP_PKEY_derive_SKEY(context, NULL, type, NULL, 16 << below(2), NULL);
    if (!key)
        ERR_clear_error(); /* OpenSSL reports a failure otherwise for any provider that has no symmetric keys */
    if (MADE(key) && SHOW(EVP_SKEY_get0_raw_key(key, &secret, &length)) > 0) {
        show_bytes("secret", secret, length);
        puts(EVP_SKEY_get0_provider_name(key));
    }
    EVP_SKEY_free(key);
#endif
}

static bool has_point(EVP_PKEY *key)
{
    unsigned char *point = NULL;
    const bool found = SHOW(EVP_PKEY_get1_encoded_public_key(key, &point)) > 0;
    OPENSSL_free(point);
    return found;
}

void derive(void)
{
    const bool is_kept = context && one_in(3);
    if (!is_kept) {
        EVP_PKEY *key = some_key()->object;
        end_exchanges();
        context = MADE(EVP_PKEY_CTX_new_from_pkey(library, key, some_properties()));
        if (SHOW(EVP_PKEY_derive_init_ex(context, one_in(4) ? some_settings() : NULL)) <= 0) {
            end_exchanges();
            return;
        }
    }
    if (!one_in(is_kept ? 2 : 30)) {
        EVP_PKEY *peer = some_key()->object;
        const int checks = !one_in(3) || !has_point(peer); /* OpenSSL itself crashes on a peer without one */
        SHOW(EVP_PKEY_derive_set_peer_ex(context, peer, checks));
    }
    while (one_in(3))
        SHOW(EVP_PKEY_CTX_set_params(context, some_settings()));
    if (one_in(4)) {
        show_names(EVP_PKEY_CTX_settable_params(context));
        show_values(EVP_PKEY_CTX_gettable_params(context), get, context, true);
    }
    EVP_PKEY_CTX *copy = one_in(5) ? MADE(EVP_PKEY_CTX_dup(context)) : NULL;
    if (copy) {
        end_exchanges();
        context = copy;
    }
    derive_bytes();
    if (one_in(3))
        derive_symmetric_key();
}

/* RFC 9180's DHKEM, from OpenSSL 3.2 on. A seed makes it repeatable. */
void encapsulate(void)
{
#if SINCE(3, 2)
    struct bytes seed = chosen_bytes(66), sealed = {.length = ROOM}, secret = {.length = ROOM};
    const OSSL_PARAM params[] = {
        OSSL_PARAM_utf8_string(OSSL_KEM_PARAM_OPERATION, "DHKEM", 5),
        OSSL_PARAM_octet_string(OSSL_KEM_PARAM_IKME, seed.data, seed.length),
        OSSL_PARAM_END,
    };
    EVP_PKEY *key = some_key()->object, *sender = one_in(2) ? some_key()->object : NULL;
    EVP_PKEY_CTX *kem = MADE(EVP_PKEY_CTX_new_from_pkey(library, key, some_properties()));
    if ((sender ? SHOW(EVP_PKEY_auth_encapsulate_init(kem, sender, params))
                : SHOW(EVP_PKEY_encapsulate_init(kem, params))) > 0 &&
        SHOW(EVP_PKEY_encapsulate(kem, sealed.data, &sealed.length, secret.data, &secret.length)) > 0) {
        show_bytes("secret", secret.data, secret.length);
        show_names(EVP_PKEY_CTX_settable_params(kem));
        SHOW(EVP_PKEY_CTX_set_params(kem, params));
        SHOW(EVP_PKEY_CTX_set_params(kem,
                                     (OSSL_PARAM[]){OSSL_PARAM_utf8_string("operation", "none", 4), OSSL_PARAM_END}));
        if ((sender ? SHOW(EVP_PKEY_auth_decapsulate_init(kem, sender, params))
                    : SHOW(EVP_PKEY_decapsulate_init(kem, params))) > 0 &&
            SHOW(EVP_PKEY_decapsulate(kem, secret.data, &secret.length, sealed.data, sealed.length)) > 0)
            show_bytes("secret", secret.data, secret.length);
    }
    EVP_PKEY_CTX_free(kem);
#endif
}
