/* Each way to generate keys and parameters. */
#include "difference.h"

#if SINCE(3, 2)
#include <openssl/hpke.h>
#endif

static void set_something(EVP_PKEY_CTX *context)
{
    static const char *const settings[][2] = {
        {"encoding", "explicit"}, {"point-format", "compressed"}, {"use-cofactor-flag", "1"}, {"group-check", "named"},
        {"encoding", "nonsense"}, {"group", "nonsense"},          {"no such setting", "yes"}, {"group", "prime256v1"},
    };
    const char *const *setting = PICK(settings);
    struct bytes seed = chosen_bytes(66);
    const OSSL_PARAM seeded[] = {OSSL_PARAM_octet_string("dhkem-ikm", seed.data, seed.length), OSSL_PARAM_END};
    const OSSL_PARAM mistyped[] = {OSSL_PARAM_octet_string("group", seed.data, 3), OSSL_PARAM_END};
    if (one_in(3))
        SHOW(EVP_PKEY_CTX_set_params(context, one_in(3) ? mistyped : seeded));
    else
        SHOW(EVP_PKEY_CTX_ctrl_str(context, setting[0], setting[1]));
}

/* Plain arithmetic judges the pair, and a signature by it. */
static void judge_pair(EVP_PKEY *key)
{
    EC_KEY *old = MADE(EVP_PKEY_get1_EC_KEY(key));
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_pkey(library, key, NULL);
    struct bytes signature = {.length = ROOM};
    if (old && SHOW(EC_KEY_check_key(old)) > 0 && SHOW(EVP_PKEY_sign_init(context)) > 0 &&
        SHOW(EVP_PKEY_sign(context, signature.data, &signature.length, MESSAGE, 32)) > 0)
        SHOW(ECDSA_verify(0, MESSAGE, 32, signature.data, (int)signature.length, old));
    EVP_PKEY_CTX_free(context);
    EC_KEY_free(old);
}

static void generate_twice(EVP_PKEY_CTX *context)
{
    EVP_PKEY *made[2] = {NULL, NULL};
    for (int i = 0; i < 2; i++) {
        while (one_in(3))
            set_something(context);
        SHOW(EVP_PKEY_generate(context, &made[i]));
    }
    const bool is_repeated = made[0] && made[1] && SHOW(EVP_PKEY_eq(made[0], made[1])) == 1;
    for (int i = 0; i < 2; i++) {
        if (made[i]) {
            show_key(made[i], is_repeated);
            judge_pair(made[i]);
        }
        EVP_PKEY_free(made[i]);
    }
}

static int get(void *context, OSSL_PARAM *params)
{
    return EVP_PKEY_CTX_get_params(context, params);
}

void generate_keys(void)
{
    const bool has_template = one_in(3);
    EVP_PKEY_CTX *context = has_template ? MADE(EVP_PKEY_CTX_new_from_pkey(library, some_key()->object, NULL))
                                         : MADE(EVP_PKEY_CTX_new_from_name(library, "EC", some_properties()));
    if ((one_in(5) ? SHOW(EVP_PKEY_paramgen_init(context)) : SHOW(EVP_PKEY_keygen_init(context))) > 0) {
        show_names(EVP_PKEY_CTX_settable_params(context));
        show_values(EVP_PKEY_CTX_gettable_params(context), get, context, true);
        SHOW(EVP_PKEY_CTX_get_params(context, (OSSL_PARAM[]){OSSL_PARAM_END}));
        if (!has_template && !one_in(12))
            SHOW(EVP_PKEY_CTX_set_group_name(context, some_curve()->name));
        generate_twice(context);
    }
    EVP_PKEY_CTX_free(context);
#if SINCE(3, 2)
    const OSSL_HPKE_SUITE suite = {OSSL_HPKE_KEM_ID_P256, OSSL_HPKE_KDF_ID_HKDF_SHA256, OSSL_HPKE_AEAD_ID_AES_GCM_128};
    const struct bytes seed = chosen_bytes(32);
    struct bytes point = {.length = ROOM};
    EVP_PKEY *key = NULL;
    if (SHOW(OSSL_HPKE_keygen(suite, point.data, &point.length, &key, seed.data, seed.length, library, NULL)) > 0)
        show_bytes("point", point.data, point.length);
    EVP_PKEY_free(key);
#endif
}
