/* Good and spoiled inputs, and judgements of what is random, from OpenSSL's plain arithmetic. */
#include "difference.h"

#include <openssl/pem.h>
#include <stdlib.h>

static BIGNUM *chosen_scalar(const EC_GROUP *group)
{
    const struct bytes bytes = chosen_bytes(80);
    BIGNUM *k = BN_bin2bn(bytes.data, (int)bytes.length, NULL);
    BN_CTX *scratch = BN_CTX_new();
    BN_nnmod(k, k, EC_GROUP_get0_order(group), scratch);
    BN_CTX_free(scratch);
    return k;
}

void curve_start(struct curve *curve, const char *name)
{
    curve->name = name;
    curve->group = EC_GROUP_new_by_curve_name(OBJ_sn2nid(name));
    BIO *file = curve->group ? NULL : BIO_new_file(name, "r");
    if (file)
        curve->group = PEM_read_bio_ECPKParameters(file, NULL, NULL, NULL);
    BIO_free(file);
    ERR_clear_error();
    if (!curve->group)
        exit(2);
    for (int i = 0; i < OWNERS; i++) {
        BIGNUM *d = chosen_scalar(curve->group);
        EC_POINT *point = EC_POINT_new(curve->group);
        EC_POINT_mul(curve->group, point, d, NULL, NULL, NULL);
        curve->owners[i] = EC_KEY_new();
        EC_KEY_set_group(curve->owners[i], curve->group);
        EC_KEY_set_private_key(curve->owners[i], d);
        EC_KEY_set_public_key(curve->owners[i], point);
        BN_free(d);
        EC_POINT_free(point);
    }
}

void curve_end(struct curve *curve)
{
    for (int i = 0; i < OWNERS; i++)
        EC_KEY_free(curve->owners[i]);
    EC_GROUP_free(curve->group);
}

const char *some_hash(void)
{
    static const char *const usual[] = {"SHA256", "SHA1", "SHA512", "SHA3-256", "SHA2-384", "BLAKE2B-512"};
    static const char *const odd[] = {"SHAKE128", "MD5", "SM3", "no such hash"};
    return one_in(10) ? PICK(odd) : PICK(usual);
}

struct bytes digest_of(const char *hash, const unsigned char *message, size_t length)
{
    struct bytes digest = {0};
    EVP_Q_digest(NULL, hash ? hash : "SHA256", NULL, message, length, digest.data, &digest.length);
    ERR_clear_error();
    return digest;
}

static bool odd_once_in(size_t n)
{
    return one_in(n) && !spares_keys;
}

/* The odd one keeps its name, but has another generator. */
EC_GROUP *some_group(const struct curve *curve)
{
    EC_GROUP *group = EC_GROUP_dup(curve->group);
    if (one_in(5))
        EC_GROUP_set_asn1_flag(group, OPENSSL_EC_EXPLICIT_CURVE);
    if (odd_once_in(10))
        EC_GROUP_set_generator(group, EC_KEY_get0_public_key(curve->owners[0]), EC_GROUP_get0_order(curve->group),
                               EC_GROUP_get0_cofactor(curve->group));
    return group;
}

/* Changes a number that lies in [1, r - 1]. */
static void spoil_number(BIGNUM *a, const BIGNUM *order)
{
    switch (below(7)) {
    case 0:
        BN_zero(a);
        break;
    case 1:
        BN_one(a);
        break;
    case 2:
        BN_copy(a, order);
        break;
    case 3:
        BN_add(a, a, order);
        break;
    case 4:
        BN_sub(a, order, a);
        break;
    case 5:
        BN_sub(a, order, BN_value_one());
        break;
    default:
        BN_add_word(a, 1);
    }
}

BIGNUM *some_secret(const struct curve *curve, int owner)
{
    BIGNUM *d = BN_dup(EC_KEY_get0_private_key(curve->owners[owner]));
    if (odd_once_in(10) && strcmp(curve->name, "SM2") != 0) /* OpenSSL's SM2 never returns for d = r - 1 */
        spoil_number(d, EC_GROUP_get0_order(curve->group));
    return d;
}

/* Most changes go to the first bytes, which hold tags and lengths. */
static void spoil_bytes(struct bytes *bytes)
{
    const size_t at = below(one_in(2) && bytes->length > 5 ? 5 : bytes->length);
    switch (below(6)) {
    case 0:
        bytes->length = one_in(2) ? 0 : at;
        break;
    case 1:
        bytes->length++;
        break;
    case 2:
        memset(bytes->data, 0x55, bytes->length);
        break;
    default:
        bytes->data[at] ^= 1 << below(8);
    }
}

/* An odd point is infinity, or on a binary curve the point of order 2, or the owner's plus that one. */
struct bytes some_point(const struct curve *curve, int owner)
{
    static const point_conversion_form_t forms[] = {POINT_CONVERSION_UNCOMPRESSED, POINT_CONVERSION_UNCOMPRESSED,
                                                    POINT_CONVERSION_COMPRESSED, POINT_CONVERSION_HYBRID};
    const EC_POINT *own = EC_KEY_get0_public_key(curve->owners[owner]);
    EC_POINT *point = EC_POINT_dup(own, curve->group);
    if (odd_once_in(8)) {
        BIGNUM *zero = BN_new();
        if (one_in(4) || !EC_POINT_set_compressed_coordinates(curve->group, point, zero, 0, NULL))
            EC_POINT_set_to_infinity(curve->group, point);
        else if (!one_in(3))
            EC_POINT_add(curve->group, point, point, own, NULL);
        BN_free(zero);
    }
    struct bytes encoded = {0};
    encoded.length = EC_POINT_point2oct(curve->group, point, PICK(forms), encoded.data, ROOM, NULL);
    if (odd_once_in(12))
        spoil_bytes(&encoded);
    EC_POINT_free(point);
    ERR_clear_error();
    return encoded;
}

struct bytes some_signature(const struct curve *curve, int owner, const struct bytes *digest)
{
    const BIGNUM *order = EC_GROUP_get0_order(curve->group);
    BN_CTX *scratch = BN_CTX_new();
    BIGNUM *k = chosen_scalar(curve->group), *r = BN_new(), *inverse = BN_mod_inverse(NULL, k, order, scratch);
    EC_POINT *R = EC_POINT_new(curve->group);
    EC_POINT_mul(curve->group, R, k, NULL, NULL, scratch);
    EC_POINT_get_affine_coordinates(curve->group, R, r, NULL, scratch);
    BN_nnmod(r, r, order, scratch);
    EC_KEY *signer = curve->owners[one_in(6) ? (int)below(OWNERS) : owner];
    ECDSA_SIG *numbers = ECDSA_do_sign_ex(digest->data, (int)digest->length, inverse, r, signer);
    if (!numbers)
        exit(2);
    if (one_in(5))
        spoil_number((BIGNUM *)(one_in(2) ? ECDSA_SIG_get0_r(numbers) : ECDSA_SIG_get0_s(numbers)), order);
    struct bytes signature = {0};
    signature.length = (size_t)i2d_ECDSA_SIG(numbers, &(unsigned char *){signature.data});
    if (one_in(4))
        spoil_bytes(&signature);
    ECDSA_SIG_free(numbers);
    EC_POINT_free(R);
    BN_free(k);
    BN_free(r);
    BN_free(inverse);
    BN_CTX_free(scratch);
    return signature;
}

/* Its errors are dropped: on a key of another curve, they depend on the nonce. */
int model_verifies(const struct curve *curve, int owner, const struct bytes *digest, const struct bytes *signature)
{
    const int result = ECDSA_verify(0, digest->data, (int)digest->length, signature->data, (int)signature->length,
                                    curve->owners[owner]);
    ERR_clear_error();
    return result;
}
