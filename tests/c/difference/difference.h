/* What the files of the differential test's program share. main.c says what it does. */
#pragma once

#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/x509.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define SINCE(major, minor) OPENSSL_VERSION_PREREQ(major, minor)

enum { ROOM = 400, OWNERS = 3, KEYS = 5 };

struct bytes {
    unsigned char data[ROOM];
    size_t length;
};

/* transcript.c: the seeded choices, and what is printed. No choice may depend on what OpenSSL draws at random. */
void seed_choices(uint64_t seed);
size_t below(size_t n);
bool one_in(size_t n);
struct bytes chosen_bytes(size_t length);
#define PICK(array) ((array)[below(COUNT(array))])

/* Each prints a call, its result and the errors that it left, and gives the result. */
long show(const char *call, long result);
void *show_pointer(const char *call, const void *result);
#define SHOW(call) show(#call, (long)(call))
#define MADE(call) show_pointer(#call, call)
void show_bytes(const char *name, const void *data, size_t length);
void show_names(const OSSL_PARAM *list);
/* Asks for each parameter of the list. Without `all`, it leaves out those that hold a key pair. */
void show_values(const OSSL_PARAM *list, int get(void *, OSSL_PARAM *), void *object, bool all);

/* model.c: inputs and judgements from OpenSSL's plain EC_KEY, which no provider sees. A sequence has two curves, and on
 * each the key pairs of three owners. */
struct curve {
    const char *name;
    EC_GROUP *group;
    EC_KEY *owners[OWNERS];
};

void curve_start(struct curve *curve, const char *name);
void curve_end(struct curve *curve);
const char *some_hash(void);
struct bytes digest_of(const char *hash, const unsigned char *message, size_t length);
/* Each of these is now and then odd or spoiled. */
EC_GROUP *some_group(const struct curve *curve);
BIGNUM *some_secret(const struct curve *curve, int owner);
struct bytes some_point(const struct curve *curve, int owner);
struct bytes some_signature(const struct curve *curve, int owner, const struct bytes *digest);
int model_verifies(const struct curve *curve, int owner, const struct bytes *digest, const struct bytes *signature);

/* A key that the calls work on. Its owners are a guess, which only serves to make inputs that are often right. */
struct key {
    EVP_PKEY *object;
    const struct curve *curve;
    int secret_owner, point_owner;
    long serial; /* no two keys have the same */
};

/* main.c */
extern OSSL_LIB_CTX *library;
/* A key that passes from one provider to another is copied. OpenSSL cannot copy every spoiled key, and does not renew
 * its copies. So a sequence that names providers spares its keys: it neither spoils them nor changes them after use. */
extern bool names_providers, spares_keys;
extern struct key keys[KEYS];
extern const unsigned char MESSAGE[ROOM];
const struct curve *some_curve(void);
struct key *some_key(void);
const char *some_properties(void);

/* The steps of a sequence. */
void make_key(void), generate_keys(void), change_key(void), inspect_key(void), export_key(void);
void use_digest(void), use_message(void), use_old_interface(void), use_named_algorithm(void), end_signatures(void);
void derive(void), encapsulate(void), end_exchanges(void);
void use_certificate(void), use_cms(void), use_tls(void);

/* making.c. It frees the place's former key. */
void make_key_in(struct key *key);
/* inspecting.c */
void show_key(EVP_PKEY *key, bool all);
/* certificates.c: one for the subject's key, which the issuer's has signed. NULL on failure. */
X509 *certificate_of(EVP_PKEY *subject, EVP_PKEY *issuer);
