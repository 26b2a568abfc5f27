/* Each way to sign and verify. A context is often kept for a later step, while its key is changed or freed. */
#include "difference.h"

struct operation {
    struct key key; /* as it was at the start; only its curve and owners are used */
    bool signs;
    const char *hash;
    size_t fed; /* bytes of the message */
};

static struct operation on_digest, on_message;
static EVP_PKEY_CTX *digest_context;
static EVP_MD_CTX *message_context;

void end_signatures(void)
{
    EVP_PKEY_CTX_free(digest_context);
    EVP_MD_CTX_free(message_context);
    digest_context = NULL;
    message_context = NULL;
}

/* They last until the next call. */
static const OSSL_PARAM *some_settings(void)
{
    static OSSL_PARAM params[2];
    static unsigned flag;
    static size_t size;
    flag = !one_in(4);
    size = 20 + 12 * below(2);
    switch (below(8)) {
    case 0:
        params[0] = OSSL_PARAM_construct_size_t(OSSL_SIGNATURE_PARAM_DIGEST_SIZE, &size);
        break;
    case 1:
        params[0] = OSSL_PARAM_construct_utf8_string("nonce-type", "mistyped", 0);
        break;
    case 2:
    case 3:
        params[0] = OSSL_PARAM_construct_utf8_string(OSSL_SIGNATURE_PARAM_DIGEST, (char *)some_hash(), 0);
        break;
    default:
        params[0] = OSSL_PARAM_construct_uint("nonce-type", &flag); /* RFC 6979, from OpenSSL 3.2 on */
    }
    return params;
}

static int get(void *context, OSSL_PARAM *params)
{
    return EVP_PKEY_CTX_get_params(context, params);
}

static void configure(EVP_PKEY_CTX *context)
{
    while (one_in(4))
        SHOW(EVP_PKEY_CTX_set_params(context, some_settings()));
    if (one_in(4)) {
        show_names(EVP_PKEY_CTX_settable_params(context));
        show_values(EVP_PKEY_CTX_gettable_params(context), get, context, true);
    }
}

/* The key's owners as they are now, if it is still among the keys. */
static const struct key *current(const struct operation *operation)
{
    for (int i = 0; i < KEYS; i++) {
        if (keys[i].serial == operation->key.serial)
            return &keys[i];
    }
    return &operation->key;
}

static struct bytes signature_for(const struct key *key, const struct bytes *digest)
{
    return some_signature(key->curve, key->point_owner, digest);
}

/* Of two signatures on one digest. Only if they are the same are they printed. */
static void judge(const struct key *key, const struct bytes *digest, const struct bytes signatures[2])
{
    SHOW(model_verifies(key->curve, key->secret_owner, digest, &signatures[0]));
    if (SHOW(memcmp(&signatures[0], &signatures[1], sizeof *signatures) == 0))
        show_bytes("signature", signatures->data, signatures->length);
}

static size_t some_room(size_t needed)
{
    return one_in(10) && needed ? needed - 1 : needed;
}

static void sign_digest(EVP_PKEY_CTX *context, const struct key *key, const struct bytes *input,
                        const struct bytes *digest)
{
    size_t needed = 0;
    SHOW(EVP_PKEY_sign(context, NULL, &needed, input->data, input->length));
    const size_t room = some_room((size_t)SHOW(needed));
    struct bytes signatures[2] = {{.length = room}, {.length = room}};
    if (SHOW(EVP_PKEY_sign(context, signatures[0].data, &signatures[0].length, input->data, input->length)) > 0 &&
        SHOW(EVP_PKEY_sign(context, signatures[1].data, &signatures[1].length, input->data, input->length)) > 0)
        judge(key, digest, signatures);
}

static struct bytes some_digest(void)
{
    static const size_t lengths[] = {32, 32, 32, 20, 20, 64, 0, 1, 14, 15, 21, 29, 30, 31, 36, 72, 73, 200};
    struct bytes digest = chosen_bytes(PICK(lengths));
    if (one_in(10))
        memset(digest.data, one_in(2) ? 0 : 0xff, digest.length);
    return digest;
}

static bool start_on_digest(void)
{
    on_digest = (struct operation){.key = *some_key(), .signs = one_in(3)};
    EVP_PKEY_CTX_free(digest_context);
    digest_context = MADE(EVP_PKEY_CTX_new_from_pkey(library, on_digest.key.object, some_properties()));
    const OSSL_PARAM *params = one_in(4) ? some_settings() : NULL;
    if (on_digest.signs)
        return SHOW(EVP_PKEY_sign_init_ex(digest_context, params)) > 0;
    return SHOW(EVP_PKEY_verify_init_ex(digest_context, params)) > 0;
}

void use_digest(void)
{
    if ((!digest_context || !one_in(3)) && !start_on_digest())
        return;
    configure(digest_context);
    EVP_PKEY_CTX *copy = one_in(5) ? MADE(EVP_PKEY_CTX_dup(digest_context)) : NULL;
    if (copy) {
        EVP_PKEY_CTX_free(digest_context);
        digest_context = copy;
    }
    const struct bytes digest = some_digest();
    if (on_digest.signs != one_in(20)) {
        sign_digest(digest_context, current(&on_digest), &digest, &digest);
    } else {
        const struct bytes signature = signature_for(current(&on_digest), &digest);
        SHOW(EVP_PKEY_verify(digest_context, signature.data, signature.length, digest.data, digest.length));
    }
}

/* Without a key, a context starts again with the one that it had. */
static bool start_on_message(bool again)
{
    if (!again) {
        on_message = (struct operation){.key = *some_key(), .signs = one_in(3)};
        EVP_MD_CTX_free(message_context);
        message_context = EVP_MD_CTX_new();
    }
    const char *hash = one_in(again ? 2 : 8) ? NULL : some_hash(), *properties = some_properties();
    on_message.hash = hash || !again ? hash : on_message.hash;
    on_message.fed = 0;
    EVP_PKEY *key = again ? NULL : on_message.key.object;
    const OSSL_PARAM *params = one_in(4) ? some_settings() : NULL;
    if (on_message.signs)
        return SHOW(EVP_DigestSignInit_ex(message_context, NULL, hash, library, properties, key, params)) > 0;
    return SHOW(EVP_DigestVerifyInit_ex(message_context, NULL, hash, library, properties, key, params)) > 0;
}

/* The last bytes of the message are given at once with the request, or else there are none. */
static void sign_message(const struct bytes *digest, const unsigned char *last, size_t length)
{
    size_t needed = 0;
    SHOW(EVP_DigestSignFinal(message_context, NULL, &needed));
    const size_t room = some_room((size_t)SHOW(needed));
    struct bytes signatures[2] = {{.length = room}, {.length = room}};
    EVP_MD_CTX *contexts[] = {message_context, EVP_MD_CTX_new()};
    bool done = SHOW(EVP_MD_CTX_copy_ex(contexts[1], contexts[0])) > 0;
    for (int i = 0; done && i < 2; i++)
        done = length ? SHOW(EVP_DigestSign(contexts[i], signatures[i].data, &signatures[i].length, last, length)) > 0
                      : SHOW(EVP_DigestSignFinal(contexts[i], signatures[i].data, &signatures[i].length)) > 0;
    if (done)
        judge(current(&on_message), digest, signatures);
    EVP_MD_CTX_free(contexts[1]);
}

static void verify_message(const struct bytes *digest, const unsigned char *last, size_t length)
{
    const struct bytes signature = signature_for(current(&on_message), digest);
    if (length)
        SHOW(EVP_DigestVerify(message_context, signature.data, signature.length, last, length));
    else
        SHOW(EVP_DigestVerifyFinal(message_context, signature.data, signature.length));
}

static void configure_hash(void)
{
    size_t size = 0;
    OSSL_PARAM params[] = {OSSL_PARAM_size_t(OSSL_DIGEST_PARAM_SIZE, &size), OSSL_PARAM_END};
    show_names(EVP_MD_CTX_gettable_params(message_context));
    show_names(EVP_MD_CTX_settable_params(message_context));
    SHOW(EVP_MD_CTX_get_params(message_context, params));
    SHOW(EVP_MD_CTX_set_params(message_context, params + 1));
}

void use_message(void)
{
    const bool is_kept = message_context && on_message.fed < ROOM / 2 && one_in(3);
    if ((!is_kept || one_in(2)) && !start_on_message(is_kept)) {
        EVP_MD_CTX_free(message_context);
        message_context = NULL;
        return;
    }
    configure(EVP_MD_CTX_get_pkey_ctx(message_context));
    if (one_in(4))
        configure_hash();
    for (size_t pieces = below(3); pieces > 0; pieces--) {
        const size_t length = below(50);
        if (on_message.signs)
            SHOW(EVP_DigestSignUpdate(message_context, MESSAGE + on_message.fed, length));
        else
            SHOW(EVP_DigestVerifyUpdate(message_context, MESSAGE + on_message.fed, length));
        on_message.fed += length;
    }
    if (one_in(6))
        EVP_MD_CTX_set_flags(message_context, EVP_MD_CTX_FLAG_FINALISE);
    const size_t length = one_in(2) ? below(50) : 0;
    const struct bytes digest = digest_of(on_message.hash, MESSAGE, on_message.fed + length);
    (on_message.signs ? sign_message : verify_message)(&digest, MESSAGE + on_message.fed, length);
    on_message.fed += length;
}

void use_old_interface(void)
{
    const struct key *key = some_key();
    const struct bytes digest = digest_of("SHA256", MESSAGE, 40), given = signature_for(key, &digest);
    struct bytes made = {0};
    unsigned length = 0;
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    EVP_DigestInit(context, EVP_sha256());
    EVP_DigestUpdate(context, MESSAGE, 40);
    SHOW(EVP_VerifyFinal_ex(context, given.data, (unsigned)given.length, key->object, library, some_properties()));
    if (SHOW(EVP_SignFinal_ex(context, made.data, &length, key->object, library, some_properties())) > 0) {
        made.length = length;
        SHOW(model_verifies(key->curve, key->secret_owner, &digest, &made));
    }
    EVP_MD_CTX_free(context);
}

/* From OpenSSL 3.4 on, a program may fetch the algorithm itself, with or without a hash in its name. */
void use_named_algorithm(void)
{
#if SINCE(3, 4)
    const struct key *key = some_key();
    if (!EVP_PKEY_is_a(key->object, "EC"))
        return; /* one of the type SM2 is refused either way, but at another point */
    const bool has_hash = !one_in(3), on_a_message = has_hash && one_in(2);
    EVP_SIGNATURE *algorithm =
        MADE(EVP_SIGNATURE_fetch(library, has_hash ? "ECDSA-SHA256" : "ECDSA", some_properties()));
    EVP_PKEY_CTX *context = MADE(EVP_PKEY_CTX_new_from_pkey(library, key->object, NULL));
    const struct bytes message = chosen_bytes(40), digest = digest_of("SHA256", message.data, message.length);
    const struct bytes given = signature_for(key, &digest), *input = on_a_message ? &message : &digest;
    struct bytes made = {.length = ROOM};
    if (!on_a_message) {
        if (SHOW(EVP_PKEY_sign_init_ex2(context, algorithm, one_in(2) ? some_settings() : NULL)) > 0)
            sign_digest(context, key, input, &digest);
        if (SHOW(EVP_PKEY_verify_init_ex2(context, algorithm, NULL)) > 0)
            SHOW(EVP_PKEY_verify(context, given.data, given.length, input->data, input->length));
    } else if (SHOW(EVP_PKEY_sign_message_init(context, algorithm, NULL)) > 0) {
        configure(context);
        SHOW(EVP_PKEY_sign_message_update(context, input->data, input->length));
        if (SHOW(EVP_PKEY_sign_message_final(context, made.data, &made.length)) > 0)
            SHOW(model_verifies(key->curve, key->secret_owner, &digest, &made));
        SHOW(EVP_PKEY_verify_message_init(context, algorithm, NULL));
        SHOW(EVP_PKEY_CTX_set_signature(context, given.data, given.length));
        SHOW(EVP_PKEY_verify_message_update(context, input->data, input->length));
        SHOW(EVP_PKEY_verify_message_final(context));
    }
    EVP_PKEY_CTX_free(context);
    EVP_SIGNATURE_free(algorithm);
#endif
}
