/* Usage: changed_key CURVE SCENE [second]
 *
 * Uses a peer's key in ECDH, gives it another point, and prints whose secret it then yields: "new" or "old". In the
 * SCENE
 *
 *   file         the key is read from DER;
 *   default      it is made with provider=default;
 *   properties   the program changes its default properties after making it;
 *   EC_KEY       it is an EC_KEY, and is changed while the exchange is open.
 *
 * In the scene `method`, it prints instead what becomes of ECDH with an EC_KEY whose own method refuses it.
 * With `second`, the program prefers a provider of its own, which is the default provider's very code under another
 * name. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/core_dispatch.h>
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/provider.h>
#include <openssl/x509.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : exit(2))

struct secret {
    unsigned char bytes[80];
};

static OSSL_PROVIDER *stock;

static const OSSL_ALGORITHM *query(void *context, int operation, int *no_cache)
{
    static OSSL_ALGORITHM lists[2][2];
    (void)context;
    if (operation != OSSL_OP_KEYMGMT && operation != OSSL_OP_KEYEXCH)
        return NULL;
    OSSL_ALGORITHM *list = lists[operation == OSSL_OP_KEYEXCH];
    const OSSL_ALGORITHM *each = OSSL_PROVIDER_query_operation(stock, operation, no_cache);
    while (strncmp(each->algorithm_names, "EC", 2) != 0)
        each++;
    *list = (OSSL_ALGORITHM){each->algorithm_names, "provider=second", each->implementation, NULL};
    return list;
}

static int start_second(const OSSL_CORE_HANDLE *handle, const OSSL_DISPATCH *core, const OSSL_DISPATCH **out,
                        void **context)
{
    static const OSSL_DISPATCH functions[] = {{OSSL_FUNC_PROVIDER_QUERY_OPERATION, (void (*)(void))query}, {0}};
    (void)handle, (void)core;
    *out = functions;
    *context = OSSL_PROVIDER_get0_provider_ctx(stock);
    return 1;
}

static EVP_PKEY_CTX *open_exchange(EVP_PKEY *own, EVP_PKEY *peer)
{
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new(own, NULL);
    REQUIRE(EVP_PKEY_derive_init(context) == 1 && EVP_PKEY_derive_set_peer(context, peer) == 1);
    return context;
}

static struct secret finish(EVP_PKEY_CTX *context)
{
    struct secret secret = {{0}};
    REQUIRE(EVP_PKEY_derive(context, secret.bytes, &(size_t){sizeof secret}) == 1);
    EVP_PKEY_CTX_free(context);
    return secret;
}

static EVP_PKEY *new_peer(const char *curve, const char *scene)
{
    if (strcmp(scene, "properties") == 0) {
        EVP_PKEY *earlier = EVP_EC_gen(curve);
        REQUIRE(EVP_set_default_properties(NULL, "?provider=default"));
        return earlier;
    }
    EVP_PKEY *made = EVP_PKEY_Q_keygen(NULL, "provider=default", "EC", curve);
    unsigned char *der = NULL;
    const int length = i2d_PUBKEY(made, &der);
    if (strcmp(scene, "file") == 0)
        return d2i_PUBKEY(NULL, &(const unsigned char *){der}, length);
    if (strcmp(scene, "EC_KEY") == 0) {
        EVP_PKEY *old = EVP_PKEY_new();
        REQUIRE(EVP_PKEY_assign_EC_KEY(old, EVP_PKEY_get1_EC_KEY(made)));
        return old;
    }
    return made;
}

static bool derives_against_its_method(EVP_PKEY *own, EVP_PKEY *peer)
{
    EC_KEY_METHOD *method = EC_KEY_METHOD_new(EC_KEY_OpenSSL());
    EC_KEY_METHOD_set_compute_key(method, NULL);
    EC_KEY *old = EC_KEY_dup(EVP_PKEY_get0_EC_KEY(own));
    EVP_PKEY *key = EVP_PKEY_new();
    REQUIRE(EC_KEY_set_method(old, method) && EVP_PKEY_assign_EC_KEY(key, old));
    struct secret secret;
    return EVP_PKEY_derive(open_exchange(key, peer), secret.bytes, &(size_t){sizeof secret}) == 1;
}

int main(int argc, char **argv)
{
    REQUIRE(argc >= 3);
    if (argc > 3) {
        stock = OSSL_PROVIDER_load(NULL, "default");
        REQUIRE(OSSL_PROVIDER_add_builtin(NULL, "second", start_second) && OSSL_PROVIDER_load(NULL, "second") &&
                EVP_set_default_properties(NULL, "?provider=second"));
    }
    EVP_PKEY *own = EVP_EC_gen(argv[1]), *other = EVP_EC_gen(argv[1]), *peer = new_peer(argv[1], argv[2]);
    if (strcmp(argv[2], "method") == 0)
        return puts(derives_against_its_method(own, other) ? "ignored" : "obeyed") < 0;
    const struct secret old = finish(open_exchange(own, peer)), new = finish(open_exchange(other, own));
    EVP_PKEY_CTX *early = strcmp(argv[2], "EC_KEY") == 0 ? open_exchange(own, peer) : NULL;
    unsigned char *point = NULL;
    const size_t length = EVP_PKEY_get1_encoded_public_key(other, &point);
    REQUIRE(EVP_PKEY_set1_encoded_public_key(peer, point, length) == 1);
    const struct secret found = finish(early ? early : open_exchange(own, peer));
    const int is_new = memcmp(&found, &new, sizeof found) == 0;
    REQUIRE(is_new || memcmp(&found, &old, sizeof found) == 0);
    puts(is_new ? "new" : "old");
    return 0;
}
