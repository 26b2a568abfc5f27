/* The provider's ECDSA. The stock operation holds every setting, and takes every call that is not plainly right. */
#include <openssl/evp.h>

#include "openssl/secrets.h"
#include "openssl/wrappers.h"

static struct {
    OSSL_FUNC_signature_newctx_fn *new;
    OSSL_FUNC_signature_freectx_fn *free;
    OSSL_FUNC_signature_dupctx_fn *dup;
    OSSL_FUNC_signature_sign_init_fn *sign_init, *verify_init;
    OSSL_FUNC_signature_sign_fn *sign;
    OSSL_FUNC_signature_verify_fn *verify;
    OSSL_FUNC_signature_digest_sign_init_fn *digest_sign_init, *digest_verify_init;
    OSSL_FUNC_signature_digest_sign_update_fn *digest_sign_update, *digest_verify_update;
    OSSL_FUNC_signature_digest_sign_final_fn *digest_sign_final;
    OSSL_FUNC_signature_digest_verify_final_fn *digest_verify_final;
    OSSL_FUNC_signature_get_ctx_params_fn *get;
    OSSL_FUNC_signature_set_ctx_params_fn *set;
    OSSL_FUNC_signature_gettable_ctx_params_fn *gettable, *settable;
    OSSL_FUNC_signature_get_ctx_md_params_fn *get_hash;
    OSSL_FUNC_signature_set_ctx_md_params_fn *set_hash;
    OSSL_FUNC_signature_gettable_ctx_md_params_fn *hash_gettable, *hash_settable;
} stock;

void learn_signature(const OSSL_DISPATCH *t)
{
    stock.new = OSSL_FUNC_signature_newctx(stock_entry(t, OSSL_FUNC_SIGNATURE_NEWCTX));
    stock.free = OSSL_FUNC_signature_freectx(stock_entry(t, OSSL_FUNC_SIGNATURE_FREECTX));
    stock.dup = OSSL_FUNC_signature_dupctx(stock_entry(t, OSSL_FUNC_SIGNATURE_DUPCTX));
    stock.sign_init = OSSL_FUNC_signature_sign_init(stock_entry(t, OSSL_FUNC_SIGNATURE_SIGN_INIT));
    stock.sign = OSSL_FUNC_signature_sign(stock_entry(t, OSSL_FUNC_SIGNATURE_SIGN));
    stock.verify_init = OSSL_FUNC_signature_verify_init(stock_entry(t, OSSL_FUNC_SIGNATURE_VERIFY_INIT));
    stock.verify = OSSL_FUNC_signature_verify(stock_entry(t, OSSL_FUNC_SIGNATURE_VERIFY));
    stock.digest_sign_init = OSSL_FUNC_signature_digest_sign_init(stock_entry(t, OSSL_FUNC_SIGNATURE_DIGEST_SIGN_INIT));
    stock.digest_sign_update =
        OSSL_FUNC_signature_digest_sign_update(stock_entry(t, OSSL_FUNC_SIGNATURE_DIGEST_SIGN_UPDATE));
    stock.digest_sign_final =
        OSSL_FUNC_signature_digest_sign_final(stock_entry(t, OSSL_FUNC_SIGNATURE_DIGEST_SIGN_FINAL));
    stock.digest_verify_init =
        OSSL_FUNC_signature_digest_verify_init(stock_entry(t, OSSL_FUNC_SIGNATURE_DIGEST_VERIFY_INIT));
    stock.digest_verify_update =
        OSSL_FUNC_signature_digest_verify_update(stock_entry(t, OSSL_FUNC_SIGNATURE_DIGEST_VERIFY_UPDATE));
    stock.digest_verify_final =
        OSSL_FUNC_signature_digest_verify_final(stock_entry(t, OSSL_FUNC_SIGNATURE_DIGEST_VERIFY_FINAL));
    stock.get = OSSL_FUNC_signature_get_ctx_params(stock_entry(t, OSSL_FUNC_SIGNATURE_GET_CTX_PARAMS));
    stock.set = OSSL_FUNC_signature_set_ctx_params(stock_entry(t, OSSL_FUNC_SIGNATURE_SET_CTX_PARAMS));
    stock.gettable = OSSL_FUNC_signature_gettable_ctx_params(stock_entry(t, OSSL_FUNC_SIGNATURE_GETTABLE_CTX_PARAMS));
    stock.settable = OSSL_FUNC_signature_settable_ctx_params(stock_entry(t, OSSL_FUNC_SIGNATURE_SETTABLE_CTX_PARAMS));
    stock.get_hash = OSSL_FUNC_signature_get_ctx_md_params(stock_entry(t, OSSL_FUNC_SIGNATURE_GET_CTX_MD_PARAMS));
    stock.set_hash = OSSL_FUNC_signature_set_ctx_md_params(stock_entry(t, OSSL_FUNC_SIGNATURE_SET_CTX_MD_PARAMS));
    stock.hash_gettable =
        OSSL_FUNC_signature_gettable_ctx_md_params(stock_entry(t, OSSL_FUNC_SIGNATURE_GETTABLE_CTX_MD_PARAMS));
    stock.hash_settable =
        OSSL_FUNC_signature_settable_ctx_md_params(stock_entry(t, OSSL_FUNC_SIGNATURE_SETTABLE_CTX_MD_PARAMS));
}

struct operation {
    struct provider *provider;
    void *stock;
    char *properties;
    struct key *key;
    size_t digest_bytes; /* that the settings demand, or 0 */
    bool deterministic, known_answer_test;
    EVP_MD_CTX *hash; /* while it takes a message with a served key; the stock operation then expects a digest */
};

static void operation_free(void *context)
{
    struct operation *op = context;
    if (op->stock)
        stock.free(op->stock);
    OPENSSL_free(op->properties);
    key_release(op->key);
    EVP_MD_CTX_free(op->hash);
    OPENSSL_free(op);
}

static void *operation_new(void *context, const char *properties)
{
    struct operation *op = OPENSSL_zalloc(sizeof *op);
    if (!op)
        return NULL;
    op->provider = context;
    op->stock = stock.new(op->provider->stock_context, properties);
    op->properties = properties ? OPENSSL_strdup(properties) : NULL;
    if (op->stock && (op->properties || !properties))
        return op;
    operation_free(op);
    return NULL;
}

static void *duplicate(void *context)
{
    const struct operation *op = context;
    struct operation *copy = OPENSSL_memdup(op, sizeof *op);
    if (!copy)
        return NULL;
    copy->stock = stock.dup(op->stock);
    copy->properties = op->properties ? OPENSSL_strdup(op->properties) : NULL;
    key_hold(copy->key);
    copy->hash = op->hash ? EVP_MD_CTX_new() : NULL;
    if (copy->stock && (copy->properties || !op->properties) &&
        (!op->hash || (copy->hash && EVP_MD_CTX_copy_ex(copy->hash, op->hash))))
        return copy;
    operation_free(copy);
    return NULL;
}

/* A value that cannot be read counts as a request. */
static void note_request(bool *requested, const OSSL_PARAM params[], const char *name)
{
    unsigned value;
    const OSSL_PARAM *param = OSSL_PARAM_locate_const(params, name);
    if (param)
        *requested = !OSSL_PARAM_get_uint(param, &value) || value != 0;
}

/* To be called when the stock operation has seen the settings. */
static bool note_settings(struct operation *op, const OSSL_PARAM params[])
{
    note_request(&op->deterministic, params, "nonce-type"); /* RFC 6979, from OpenSSL 3.2 on */
    note_request(&op->known_answer_test, params, OSSL_SIGNATURE_PARAM_KAT);
    OSSL_PARAM size[] = {OSSL_PARAM_size_t(OSSL_SIGNATURE_PARAM_DIGEST_SIZE, &op->digest_bytes), OSSL_PARAM_END};
    return !op->key || stock.get(op->stock, size);
}

static int set(void *context, const OSSL_PARAM params[])
{
    struct operation *op = context;
    const OSSL_PARAM *digest = op->hash ? OSSL_PARAM_locate_const(params, OSSL_SIGNATURE_PARAM_DIGEST) : NULL;
    char buffer[64], *name = buffer;
    if (digest && !(OSSL_PARAM_get_utf8_string(digest, &name, sizeof buffer) &&
                    EVP_MD_is_a(EVP_MD_CTX_get0_md(op->hash), name))) {
        RAISE("the digest cannot change within a message");
        return 0;
    }
    int accepted = stock.set(op->stock, params);
    return note_settings(op, params) && accepted;
}

/* Without a key, an operation starts again with the one that it had. */
static bool take_key(struct operation *op, struct key *key, void **stock_key)
{
    EVP_MD_CTX_free(op->hash);
    op->hash = NULL;
    *stock_key = key ? key_stock(key) : NULL;
    if (!*stock_key)
        return !key && op->key;
    struct key *before = op->key;
    op->key = key_hold(key);
    key_release(before);
    return true;
}

static int start(OSSL_FUNC_signature_sign_init_fn *stock_init, struct operation *op, void *key,
                 const OSSL_PARAM params[])
{
    return take_key(op, key, &key) && stock_init(op->stock, key, params) && note_settings(op, params);
}

static int sign_init(void *op, void *key, const OSSL_PARAM params[])
{
    return start(stock.sign_init, op, key, params);
}

static int verify_init(void *op, void *key, const OSSL_PARAM params[])
{
    return start(stock.verify_init, op, key, params);
}

static bool fits_settings(const struct operation *op, size_t digest_bytes)
{
    return op->key && (!op->digest_bytes || op->digest_bytes == digest_bytes);
}

static int sign(void *context, unsigned char *out, size_t *length, size_t room, const unsigned char *digest,
                size_t digest_bytes)
{
    const struct operation *op = context;
    const struct key *key = op->key;
    if (!fits_settings(op, digest_bytes) || !key->d || op->deterministic || op->known_answer_test || !out ||
        room < longest_signature(key->curve))
        return stock.sign(op->stock, out, length, room, digest, digest_bytes);
    struct signature signature;
    if (!service_sign(&op->provider->service, key->curve, &signature, key->d, digest, digest_bytes))
        return 0;
    *length = encode_signature(out, &signature);
    return 1;
}

static int verify(void *context, const unsigned char *in, size_t length, const unsigned char *digest,
                  size_t digest_bytes)
{
    const struct operation *op = context;
    const struct key *key = op->key;
    struct signature signature;
    enum verdict verdict = NOT_SERVED;
    if (fits_settings(op, digest_bytes) && key->has_point && in && digest &&
        decode_signature(key->curve, &signature, in, length))
        verdict = service_verify(&op->provider->service, key->curve, &signature, &key->point, digest, digest_bytes);
    return verdict == NOT_SERVED ? stock.verify(op->stock, in, length, digest, digest_bytes) : verdict == VALID;
}

/* Hashes with the digest that the stock operation has accepted. */
static bool start_hash(struct operation *op, const OSSL_PARAM params[])
{
    char name[64] = "";
    OSSL_PARAM digest[] = {OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_DIGEST, name, sizeof name), OSSL_PARAM_END};
    EVP_MD *md =
        stock.get(op->stock, digest) ? EVP_MD_fetch(op->provider->service.library, name, op->properties) : NULL;
    op->hash = md ? EVP_MD_CTX_new() : NULL;
    bool started = op->hash && EVP_DigestInit_ex2(op->hash, md, params);
    EVP_MD_free(md);
    if (!started) {
        EVP_MD_CTX_free(op->hash);
        op->hash = NULL;
    }
    return started;
}

static int start_message(bool signs, struct operation *op, const char *name, void *key, const OSSL_PARAM params[])
{
    if (!take_key(op, key, &key))
        return 0;
    if (!op->key->curve)
        return (signs ? stock.digest_sign_init : stock.digest_verify_init)(op->stock, name, key, params) &&
               note_settings(op, params);
    const OSSL_PARAM digest[] = {
        name ? OSSL_PARAM_construct_utf8_string(OSSL_SIGNATURE_PARAM_DIGEST, (char *)name, 0) : (OSSL_PARAM){0},
        OSSL_PARAM_END,
    };
    return (signs ? stock.sign_init : stock.verify_init)(op->stock, key, params) && stock.set(op->stock, digest) &&
           note_settings(op, params) && start_hash(op, params);
}

static int digest_sign_init(void *op, const char *name, void *key, const OSSL_PARAM params[])
{
    return start_message(true, op, name, key, params);
}

static int digest_verify_init(void *op, const char *name, void *key, const OSSL_PARAM params[])
{
    return start_message(false, op, name, key, params);
}

static int digest_sign_update(void *context, const unsigned char *data, size_t length)
{
    const struct operation *op = context;
    return op->hash ? EVP_DigestUpdate(op->hash, data, length) : stock.digest_sign_update(op->stock, data, length);
}

static int digest_sign_final(void *context, unsigned char *out, size_t *length, size_t room)
{
    const struct operation *op = context;
    if (!op->hash)
        return stock.digest_sign_final(op->stock, out, length, room);
    unsigned char digest[EVP_MAX_MD_SIZE] = {0};
    unsigned bytes = 0;
    return (!out || EVP_DigestFinal_ex(op->hash, digest, &bytes)) && sign(context, out, length, room, digest, bytes);
}

static int digest_verify_update(void *context, const unsigned char *data, size_t length)
{
    const struct operation *op = context;
    return op->hash ? EVP_DigestUpdate(op->hash, data, length) : stock.digest_verify_update(op->stock, data, length);
}

static int digest_verify_final(void *context, const unsigned char *in, size_t length)
{
    const struct operation *op = context;
    if (!op->hash)
        return stock.digest_verify_final(op->stock, in, length);
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned bytes = 0;
    if (!EVP_DigestFinal_ex(op->hash, digest, &bytes))
        return 0;
    return verify(context, in, length, digest, bytes); /* which is negative for a malformed signature */
}

static int get(void *op, OSSL_PARAM params[])
{
    return stock.get(((struct operation *)op)->stock, params);
}

static const OSSL_PARAM *gettable(void *op, void *provider)
{
    return stock.gettable(op ? ((struct operation *)op)->stock : NULL, ((struct provider *)provider)->stock_context);
}

static const OSSL_PARAM *settable(void *op, void *provider)
{
    return stock.settable(op ? ((struct operation *)op)->stock : NULL, ((struct provider *)provider)->stock_context);
}

static int get_hash(void *context, OSSL_PARAM params[])
{
    const struct operation *op = context;
    return op->hash ? EVP_MD_CTX_get_params(op->hash, params) : stock.get_hash(op->stock, params);
}

static int set_hash(void *context, const OSSL_PARAM params[])
{
    const struct operation *op = context;
    return op->hash ? EVP_MD_CTX_set_params(op->hash, params) : stock.set_hash(op->stock, params);
}

static const OSSL_PARAM *hash_gettable(void *op)
{
    return stock.hash_gettable(((struct operation *)op)->stock);
}

static const OSSL_PARAM *hash_settable(void *op)
{
    return stock.hash_settable(((struct operation *)op)->stock);
}

const OSSL_DISPATCH signature_functions[] = {
    ENTRY(OSSL_FUNC_SIGNATURE_NEWCTX, operation_new),
    ENTRY(OSSL_FUNC_SIGNATURE_FREECTX, operation_free),
    ENTRY(OSSL_FUNC_SIGNATURE_DUPCTX, duplicate),
    ENTRY(OSSL_FUNC_SIGNATURE_SIGN_INIT, sign_init),
    ENTRY(OSSL_FUNC_SIGNATURE_SIGN, sign),
    ENTRY(OSSL_FUNC_SIGNATURE_DIGEST_SIGN_INIT, digest_sign_init),
    ENTRY(OSSL_FUNC_SIGNATURE_DIGEST_SIGN_UPDATE, digest_sign_update),
    ENTRY(OSSL_FUNC_SIGNATURE_DIGEST_SIGN_FINAL, digest_sign_final),
    ENTRY(OSSL_FUNC_SIGNATURE_VERIFY_INIT, verify_init),
    ENTRY(OSSL_FUNC_SIGNATURE_VERIFY, verify),
    ENTRY(OSSL_FUNC_SIGNATURE_DIGEST_VERIFY_INIT, digest_verify_init),
    ENTRY(OSSL_FUNC_SIGNATURE_DIGEST_VERIFY_UPDATE, digest_verify_update),
    ENTRY(OSSL_FUNC_SIGNATURE_DIGEST_VERIFY_FINAL, digest_verify_final),
    ENTRY(OSSL_FUNC_SIGNATURE_GET_CTX_PARAMS, get),
    ENTRY(OSSL_FUNC_SIGNATURE_GETTABLE_CTX_PARAMS, gettable),
    ENTRY(OSSL_FUNC_SIGNATURE_SET_CTX_PARAMS, set),
    ENTRY(OSSL_FUNC_SIGNATURE_SETTABLE_CTX_PARAMS, settable),
    ENTRY(OSSL_FUNC_SIGNATURE_GET_CTX_MD_PARAMS, get_hash),
    ENTRY(OSSL_FUNC_SIGNATURE_SET_CTX_MD_PARAMS, set_hash),
    ENTRY(OSSL_FUNC_SIGNATURE_GETTABLE_CTX_MD_PARAMS, hash_gettable),
    ENTRY(OSSL_FUNC_SIGNATURE_SETTABLE_CTX_MD_PARAMS, hash_settable),
    {0},
};
