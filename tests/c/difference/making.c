/* Each way to come by a key, but generating one; and each way to change it. */
#include "difference.h"

#include <openssl/decoder.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/store.h>

static const int SELECTIONS[] = {EVP_PKEY_KEYPAIR, EVP_PKEY_KEYPAIR,    EVP_PKEY_KEYPAIR,
                                 EVP_PKEY_KEYPAIR, EVP_PKEY_PUBLIC_KEY, EVP_PKEY_KEY_PARAMETERS};

static EVP_PKEY *from_data(int selection, OSSL_PARAM *params)
{
    EVP_PKEY *key = NULL;
    EVP_PKEY_CTX *context = MADE(EVP_PKEY_CTX_new_from_name(library, "EC", some_properties()));
    if (one_in(4))
        show_names(EVP_PKEY_fromdata_settable(context, selection));
    if (SHOW(EVP_PKEY_fromdata_init(context)) > 0)
        SHOW(EVP_PKEY_fromdata(context, &key, selection, params));
    EVP_PKEY_CTX_free(context);
    OSSL_PARAM_free(params);
    return key;
}

static EVP_PKEY *from_numbers(const struct key *wanted)
{
    const struct curve *curve = wanted->curve;
    const struct bytes point = some_point(curve, wanted->point_owner);
    BIGNUM *d = some_secret(curve, wanted->secret_owner), *p = BN_new(), *a = BN_new(), *b = BN_new();
    EC_GROUP *group = some_group(curve);
    unsigned char generator[ROOM];
    OSSL_PARAM_BLD *list = OSSL_PARAM_BLD_new();
    if (EC_GROUP_get_asn1_flag(group) == OPENSSL_EC_NAMED_CURVE) {
        OSSL_PARAM_BLD_push_utf8_string(list, OSSL_PKEY_PARAM_GROUP_NAME, curve->name, 0);
    } else {
        const size_t length = EC_POINT_point2oct(group, EC_GROUP_get0_generator(group), POINT_CONVERSION_UNCOMPRESSED,
                                                 generator, ROOM, NULL);
        EC_GROUP_get_curve(group, p, a, b, NULL);
        OSSL_PARAM_BLD_push_utf8_string(list, OSSL_PKEY_PARAM_EC_FIELD_TYPE, OBJ_nid2sn(EC_GROUP_get_field_type(group)),
                                        0);
        OSSL_PARAM_BLD_push_BN(list, OSSL_PKEY_PARAM_EC_P, p);
        OSSL_PARAM_BLD_push_BN(list, OSSL_PKEY_PARAM_EC_A, a);
        OSSL_PARAM_BLD_push_BN(list, OSSL_PKEY_PARAM_EC_B, b);
        OSSL_PARAM_BLD_push_BN(list, OSSL_PKEY_PARAM_EC_ORDER, EC_GROUP_get0_order(group));
        OSSL_PARAM_BLD_push_octet_string(list, OSSL_PKEY_PARAM_EC_GENERATOR, generator, length);
    }
    if (!one_in(8))
        OSSL_PARAM_BLD_push_BN(list, OSSL_PKEY_PARAM_PRIV_KEY, d);
    if (!one_in(8) || spares_keys)
        OSSL_PARAM_BLD_push_octet_string(list, OSSL_PKEY_PARAM_PUB_KEY, point.data, point.length);
    if (one_in(4))
        OSSL_PARAM_BLD_push_int(list, OSSL_PKEY_PARAM_USE_COFACTOR_ECDH, 1);
    EVP_PKEY *key = from_data(PICK(SELECTIONS), OSSL_PARAM_BLD_to_param(list));
    OSSL_PARAM_BLD_free(list);
    EC_GROUP_free(group);
    BN_free(d);
    BN_free(p);
    BN_free(a);
    BN_free(b);
    return key;
}

/* OpenSSL 3 gives every provider a copy of such a key. OpenSSL 4 does so for all but the default one. */
static EVP_PKEY *from_old_interface(const struct key *wanted)
{
    spares_keys = names_providers || SINCE(4, 0);
    const struct bytes point = some_point(wanted->curve, wanted->point_owner);
    BIGNUM *d = some_secret(wanted->curve, wanted->secret_owner);
    EC_GROUP *group = some_group(wanted->curve);
    EC_KEY *old = EC_KEY_new_ex(library, NULL);
    EVP_PKEY *key = EVP_PKEY_new();
    EC_KEY_set_group(old, group);
    SHOW(EC_KEY_set_private_key(old, d));
    SHOW(EC_KEY_oct2key(old, point.data, point.length, NULL));
    SHOW(EVP_PKEY_assign_EC_KEY(key, old));
    spares_keys = names_providers;
    EC_GROUP_free(group);
    BN_free(d);
    return key;
}

static EVP_PKEY *from_store(BIO *file)
{
    OSSL_STORE_CTX *store =
        MADE(OSSL_STORE_attach(file, "file", library, some_properties(), NULL, NULL, NULL, NULL, NULL));
    OSSL_STORE_INFO *found = store ? MADE(OSSL_STORE_load(store)) : NULL;
    const long type = found ? SHOW(OSSL_STORE_INFO_get_type(found)) : 0;
    EVP_PKEY *key = type == OSSL_STORE_INFO_PKEY     ? OSSL_STORE_INFO_get1_PKEY(found)
                    : type == OSSL_STORE_INFO_PUBKEY ? OSSL_STORE_INFO_get1_PUBKEY(found)
                    : type == OSSL_STORE_INFO_PARAMS ? OSSL_STORE_INFO_get1_PARAMS(found)
                                                     : NULL;
    OSSL_STORE_INFO_free(found);
    OSSL_STORE_close(store);
    return key;
}

static EVP_PKEY *from_decoder(BIO *file)
{
    static const char *const types[] = {NULL, "EC"};
    EVP_PKEY *key = NULL;
    const char *type = PICK(types);
    const int selection = one_in(4) ? PICK(SELECTIONS) : 0;
    OSSL_DECODER_CTX *decoder =
        OSSL_DECODER_CTX_new_for_pkey(&key, NULL, NULL, type, selection, library, some_properties());
    SHOW(OSSL_DECODER_from_bio(decoder, file));
    OSSL_DECODER_CTX_free(decoder);
    return key;
}

enum structure { TRADITIONAL, PKCS8, PUBLIC, PARAMETERS, STRUCTURES };

static EVP_PKEY *from_der(enum structure structure, const unsigned char *der, long length)
{
    if (structure == PUBLIC)
        return MADE(d2i_PUBKEY_ex(NULL, &der, length, library, some_properties()));
    if (structure == PARAMETERS)
        return MADE(d2i_KeyParams(EVP_PKEY_EC, NULL, &der, length));
    if (one_in(2))
        return MADE(d2i_AutoPrivateKey_ex(NULL, &der, length, library, some_properties()));
    return MADE(d2i_PrivateKey_ex(EVP_PKEY_EC, NULL, &der, length, library, some_properties()));
}

static EVP_PKEY *from_pem(enum structure structure, BIO *file)
{
    if (structure == PUBLIC)
        return MADE(PEM_read_bio_PUBKEY_ex(file, NULL, NULL, NULL, library, some_properties()));
    if (structure == PARAMETERS)
        return MADE(PEM_read_bio_Parameters_ex(file, NULL, library, some_properties()));
    return MADE(PEM_read_bio_PrivateKey_ex(file, NULL, NULL, NULL, library, some_properties()));
}

static long encode(enum structure structure, const EVP_PKEY *key, unsigned char **der)
{
    if (structure == PUBLIC)
        return SHOW(i2d_PUBKEY(key, der));
    if (structure == PARAMETERS)
        return SHOW(i2d_KeyParams(key, der));
    if (structure == TRADITIONAL)
        return SHOW(i2d_PrivateKey(key, der));
    PKCS8_PRIV_KEY_INFO *wrapped = MADE(EVP_PKEY2PKCS8(key));
    const long length = wrapped ? SHOW(i2d_PKCS8_PRIV_KEY_INFO(wrapped, der)) : 0;
    PKCS8_PRIV_KEY_INFO_free(wrapped);
    return length;
}

/* Saves a key, perhaps spoils a bit of the file, and reads it. */
static EVP_PKEY *from_file(const EVP_PKEY *source)
{
    static const char *const labels[STRUCTURES] = {"EC PRIVATE KEY", "PRIVATE KEY", "PUBLIC KEY", "EC PARAMETERS"};
    const enum structure structure = one_in(2) ? below(PUBLIC) : below(STRUCTURES);
    unsigned char *der = NULL;
    const long length = encode(structure, source, &der);
    if (length <= 0)
        return NULL;
    show_bytes("saved", der, (size_t)length);
    if (one_in(6) && !spares_keys) {
        const size_t at = below((size_t)length);
        der[at] ^= 1 << below(8);
    }
    BIO *file = BIO_new(BIO_s_mem());
    const size_t way = below(4);
    if (way == 0 || one_in(2))
        PEM_write_bio(file, labels[structure], "", der, length);
    else
        BIO_write(file, der, (int)length);
    BIO_set_mem_eof_return(file, 0);
    EVP_PKEY *key = way == 0   ? from_pem(structure, file)
                    : way == 1 ? from_der(structure, der, length)
                    : way == 2 ? from_decoder(file)
                               : from_store(file);
    BIO_free(file);
    OPENSSL_free(der);
    if (SINCE(4, 0) && key && !EVP_PKEY_get0_provider(key)) { /* an EC_KEY, and perhaps one that a copy would mend */
        EVP_PKEY_free(key);
        return NULL;
    }
    return key;
}

static EVP_PKEY *from_certificate(EVP_PKEY *source)
{
    X509 *made = certificate_of(source, some_key()->object), *read = X509_new_ex(library, some_properties());
    unsigned char *der = NULL;
    const int length = made ? i2d_X509(made, &der) : 0;
    const bool found = length > 0 && MADE(d2i_X509(&read, &(const unsigned char *){der}, length));
    EVP_PKEY *key = found ? MADE(X509_get_pubkey(read)) : NULL;
    OPENSSL_free(der);
    X509_free(made);
    X509_free(read);
    return key;
}

static EVP_PKEY *from_pkcs12(EVP_PKEY *source)
{
    EVP_PKEY *key = NULL;
    PKCS12 *file = MADE(PKCS12_create_ex("word", NULL, source, NULL, NULL, 0, 0, 1, 1, 0, library, NULL));
    if (file)
        SHOW(PKCS12_parse(file, "word", &key, NULL, NULL));
    PKCS12_free(file);
    return key;
}

static void set_point(struct key *key)
{
    const int owner = (int)below(OWNERS);
    const struct bytes point = some_point(key->curve, owner);
    if (SHOW(EVP_PKEY_set1_encoded_public_key(key->object, point.data, point.length)) > 0)
        key->point_owner = owner;
}

/* As libssl makes a peer's key. */
static EVP_PKEY *from_parameters(struct key *wanted, const EVP_PKEY *source)
{
    wanted->object = EVP_PKEY_new();
    if (SHOW(EVP_PKEY_copy_parameters(wanted->object, source)) > 0) {
        set_point(wanted);
        return wanted->object;
    }
    EVP_PKEY_free(wanted->object);
    return NULL;
}

static EVP_PKEY *from_another(struct key *wanted, EVP_PKEY *source)
{
    OSSL_PARAM *params = NULL;
    switch (below(9)) {
    case 0:
        return MADE(EVP_PKEY_dup(source));
    case 1:
        return SHOW(EVP_PKEY_todata(source, EVP_PKEY_KEYPAIR, &params)) > 0 ? from_data(PICK(SELECTIONS), params)
                                                                            : NULL;
    case 2:
        return from_parameters(wanted, source);
    case 3:
        return from_certificate(source);
    case 4:
        return from_pkcs12(source);
    default:
        return from_file(source);
    }
}

static long serials;

void make_key_in(struct key *key)
{
    const struct key *other = &keys[below(KEYS)];
    const int owner = (int)below(OWNERS);
    struct key made = {.curve = some_curve(), .secret_owner = owner, .point_owner = owner};
    if (other->object && one_in(3)) {
        made = *other;
        EVP_PKEY_up_ref(made.object); /* making a certificate may replace a key */
        EVP_PKEY *source = made.object;
        made.object = from_another(&made, source);
        EVP_PKEY_free(source);
    } else {
        made.object = one_in(4) ? from_old_interface(&made) : from_numbers(&made);
        if (made.object && one_in(2)) {
            EVP_PKEY *source = made.object;
            made.object = from_file(source);
            EVP_PKEY_free(source);
        }
    }
    EVP_PKEY_free(key->object);
    made.serial = ++serials;
    *key = made;
}

void make_key(void)
{
    make_key_in(&keys[below(KEYS)]);
}

static void change_old_key(struct key *key)
{
    EC_KEY *old = MADE(EVP_PKEY_get1_EC_KEY(key->object));
    const int owner = (int)below(OWNERS);
    BIGNUM *d = some_secret(key->curve, owner);
    if (old && SHOW(EC_KEY_set_private_key(old, d)) > 0 && !EVP_PKEY_get0_provider(key->object))
        key->secret_owner = owner;
    BN_free(d);
    EC_KEY_free(old);
}

void change_key(void)
{
    static const char *const texts[][2] = {
        {OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT, "compressed"},
        {OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT, "nonsense"},
        {OSSL_PKEY_PARAM_EC_ENCODING, "explicit"},
        {OSSL_PKEY_PARAM_EC_ENCODING, "named_curve"},
        {OSSL_PKEY_PARAM_EC_GROUP_CHECK_TYPE, "named-nist"},
        {OSSL_PKEY_PARAM_GROUP_NAME, "secp384r1"},
    };
    static const char *const numbers[] = {OSSL_PKEY_PARAM_USE_COFACTOR_ECDH, OSSL_PKEY_PARAM_EC_INCLUDE_PUBLIC};
    struct key *key = some_key();
    const char *const *text = PICK(texts), *number = PICK(numbers);
    if (spares_keys || (SINCE(4, 0) && !EVP_PKEY_get0_provider(key->object)))
        return;
    switch (below(8)) {
    case 0:
        SHOW(EVP_PKEY_set_utf8_string_param(key->object, text[0], text[1]));
        break;
    case 1:
        SHOW(EVP_PKEY_set_int_param(key->object, number, (int)below(3)));
        break;
    case 2:
        SHOW(EVP_PKEY_copy_parameters(key->object, some_key()->object));
        break;
    case 3:
        change_old_key(key);
        break;
    default:
        set_point(key);
    }
}
