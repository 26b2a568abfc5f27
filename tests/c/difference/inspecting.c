/* Each way to ask about a key, check it, compare it and export it. */
#include "difference.h"

#include <openssl/core_object.h>
#include <openssl/decoder.h>
#include <openssl/encoder.h>
#include <openssl/pem.h>

static const int SELECTIONS[] = {EVP_PKEY_KEYPAIR, EVP_PKEY_PUBLIC_KEY, EVP_PKEY_KEY_PARAMETERS};

static int get(void *key, OSSL_PARAM *params)
{
    return EVP_PKEY_get_params(key, params);
}

void show_key(EVP_PKEY *key, bool all)
{
    SHOW(EVP_PKEY_get_id(key));
    SHOW(EVP_PKEY_get_bits(key));
    SHOW(EVP_PKEY_get_security_bits(key));
    SHOW(EVP_PKEY_get_size(key));
    SHOW(EVP_PKEY_can_sign(key));
    SHOW(EVP_PKEY_missing_parameters(key));
    show_names(EVP_PKEY_settable_params(key));
    show_values(EVP_PKEY_gettable_params(key), get, key, all);
}

void inspect_key(void)
{
    EVP_PKEY *key = some_key()->object;
    const EVP_PKEY *other = some_key()->object;
    EVP_PKEY_CTX *context = MADE(EVP_PKEY_CTX_new_from_pkey(library, key, some_properties()));
    SHOW(EVP_PKEY_eq(key, other));
    SHOW(EVP_PKEY_parameters_eq(key, other));
    if (one_in(3))
        show_key(key, true);
    if (context) {
        SHOW(EVP_PKEY_public_check(context));
        SHOW(EVP_PKEY_public_check_quick(context));
        SHOW(EVP_PKEY_private_check(context));
    }
    if (context && one_in(3)) {
        SHOW(EVP_PKEY_param_check(context));
        SHOW(EVP_PKEY_pairwise_check(context));
    }
    EVP_PKEY_CTX_free(context);
}

static void show_file(BIO *file)
{
    char *data;
    const long length = BIO_get_mem_data(file, &data);
    show_bytes("file", data, (size_t)length);
}

static void run_encoder(EVP_PKEY *key, BIO *file)
{
    static const char *const types[] = {"DER", "PEM", "TEXT", "blob"};
    static const char *const structures[] = {NULL,    NULL, "type-specific", "PrivateKeyInfo", "SubjectPublicKeyInfo",
                                             "X9.62", "EC"};
    const char *type = PICK(types), *structure = PICK(structures);
    OSSL_ENCODER_CTX *encoder = OSSL_ENCODER_CTX_new_for_pkey(key, PICK(SELECTIONS), type, structure, NULL);
    if (one_in(4))
        SHOW(OSSL_ENCODER_CTX_set_cipher(encoder, "no such cipher", NULL));
    SHOW(OSSL_ENCODER_to_bio(encoder, file));
    show_file(file);
    OSSL_ENCODER_CTX_free(encoder);
}

/* The salt is random, so the file is only read again. */
static void lock_and_unlock(EVP_PKEY *key, BIO *file)
{
    if (SHOW(PEM_write_bio_PrivateKey_ex(file, key, EVP_aes_128_cbc(), NULL, 0, NULL, "word", library, NULL)) <= 0)
        return;
    char *data;
    const long length = BIO_get_mem_data(file, &data);
    SHOW(length > 20 && memcmp(data, "-----BEGIN ENCRYPTED", 20) == 0);
    EVP_PKEY *read = MADE(PEM_read_bio_PrivateKey_ex(file, NULL, NULL, "word", library, NULL));
    if (read)
        SHOW(EVP_PKEY_eq(read, key));
    EVP_PKEY_free(read);
}

static int show_exported(const OSSL_PARAM params[], void *result)
{
    for (; params->key; params++)
        show_bytes(params->key, params->data, params->data_size);
    return *(const int *)result;
}

static int show_decoded(OSSL_DECODER_INSTANCE *decoder, const OSSL_PARAM *params, void *result)
{
    const OSSL_PARAM *reference = OSSL_PARAM_locate_const(params, OSSL_OBJECT_PARAM_REFERENCE);
    return (int)SHOW(OSSL_DECODER_export(decoder, reference->data, reference->data_size, show_exported, result));
}

/* A program may fetch an encoder or a decoder itself, and take what that decodes without making a key of it. */
static void use_fetched_codecs(const EVP_PKEY *key, BIO *file, int result)
{
    OSSL_ENCODER *encoder = MADE(OSSL_ENCODER_fetch(library, "EC", "output=der,structure=PrivateKeyInfo"));
    OSSL_DECODER *decoder = MADE(OSSL_DECODER_fetch(library, "EC", "input=der,structure=SubjectPublicKeyInfo"));
    OSSL_DECODER_CTX *context = OSSL_DECODER_CTX_new();
    show_names(OSSL_ENCODER_settable_ctx_params(encoder));
    show_names(OSSL_DECODER_settable_ctx_params(decoder));
    OSSL_DECODER_CTX_add_decoder(context, decoder);
    OSSL_DECODER_CTX_set_construct(context, show_decoded);
    OSSL_DECODER_CTX_set_construct_data(context, &result);
    SHOW(OSSL_DECODER_CTX_set_params(context, (OSSL_PARAM[]){OSSL_PARAM_int("properties", &result), OSSL_PARAM_END}));
    if (EVP_PKEY_is_a(key, "EC") && SHOW(i2d_PUBKEY_bio(file, key)) > 0)
        SHOW(OSSL_DECODER_from_bio(context, file));
    OSSL_DECODER_CTX_free(context);
    OSSL_DECODER_free(decoder);
    OSSL_ENCODER_free(encoder);
}

void export_key(void)
{
    EVP_PKEY *key = some_key()->object;
    BIO *file = BIO_new(BIO_s_mem());
    unsigned char *point = NULL;
    const long length = SHOW(EVP_PKEY_get1_encoded_public_key(key, &point));
    show_bytes("point", point, (size_t)length);
    int result = !one_in(4);
    SHOW(EVP_PKEY_export(key, PICK(SELECTIONS), show_exported, &result));
    switch (below(7)) {
    case 0:
        use_fetched_codecs(key, file, result);
        break;
    case 1:
        lock_and_unlock(key, file);
        break;
    case 2:
        SHOW(EVP_PKEY_print_private(file, key, 0, NULL));
        SHOW(PEM_write_bio_PUBKEY_ex(file, key, library, NULL));
        SHOW(PEM_write_bio_PrivateKey_traditional(file, key, NULL, NULL, 0, NULL, NULL));
        show_file(file);
        break;
    default:
        run_encoder(key, file);
    }
    OPENSSL_free(point);
    BIO_free(file);
}
