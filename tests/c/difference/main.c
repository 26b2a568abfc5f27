/* Usage: difference FIRST_SEED SEQUENCES STEPS CURVE...
 *
 * Makes seeded, random sequences of OpenSSL's public calls on EC keys, and prints each result, output and error. What
 * OpenSSL draws at random is judged by plain arithmetic, and only the judgement is printed. The program knows nothing
 * of char2, and must print the same whether or not OPENSSL_CONF loads the provider.
 *
 * A curve is one of OpenSSL's names, or else a PEM file of parameters. */
#include "difference.h"

#include <stdlib.h>

OSSL_LIB_CTX *library;
bool names_providers, spares_keys;
struct key keys[KEYS];
const unsigned char MESSAGE[ROOM] =
    "Every message is some first bytes of this one, which is long enough to fill more than "
    "one block of SHA-256.";

static struct curve curves[2];
static long allocations;

const struct curve *some_curve(void)
{
    return &curves[one_in(8)];
}

struct key *some_key(void)
{
    struct key *key = &keys[below(KEYS)];
    for (int attempt = 0; !key->object; attempt++) {
        if (attempt == 100)
            exit(1);
        make_key_in(key);
    }
    return key;
}

const char *some_properties(void)
{
    static const char *const queries[] = {NULL, NULL, "provider=default", "?provider=default"};
    return names_providers ? PICK(queries) : NULL;
}

static void run_sequence(uint64_t seed, long length, char **names, size_t count)
{
    static void (*const steps[])(void) = {
        make_key,
        make_key,
        make_key,
        generate_keys,
        change_key,
        change_key,
        change_key,
        inspect_key,
        inspect_key,
        export_key,
        use_digest,
        use_digest,
        use_digest,
        use_message,
        use_message,
        use_message,
        use_message,
        use_old_interface,
        use_named_algorithm,
        derive,
        derive,
        use_certificate,
        use_cms,
        use_tls,
        encapsulate,
        derive,
    };
    printf("sequence %llu\n", (unsigned long long)seed);
    seed_choices(seed);
    spares_keys = names_providers = one_in(5);
    library = one_in(4) ? OSSL_LIB_CTX_new() : NULL;
    if (library)
        SHOW(OSSL_LIB_CTX_load_config(library, getenv("OPENSSL_CONF")));
    curve_start(&curves[0], names[seed % count]);
    curve_start(&curves[1], names[below(count)]);
    for (long i = 0; i < length; i++)
        PICK(steps)();
    end_signatures();
    end_exchanges();
    if (one_in(2)) { /* OpenSSL forbids this order, but lets it pass */
        OSSL_LIB_CTX_free(library);
        library = NULL;
    }
    for (int i = 0; i < KEYS; i++) {
        EVP_PKEY_free(keys[i].object);
        keys[i].object = NULL;
    }
    curve_end(&curves[0]);
    curve_end(&curves[1]);
    OSSL_LIB_CTX_free(library);
}

static void *allocate(size_t bytes, const char *file, int line)
{
    (void)file, (void)line;
    allocations += bytes > 0;
    return bytes ? malloc(bytes) : NULL;
}

static void release(void *memory, const char *file, int line)
{
    (void)file, (void)line;
    allocations -= memory != NULL;
    free(memory);
}

static void *reallocate(void *memory, size_t bytes, const char *file, int line)
{
    if (memory && bytes)
        return realloc(memory, bytes);
    release(memory, file, line);
    return allocate(bytes, file, line);
}

int main(int argc, char **argv)
{
    if (argc < 5 || !CRYPTO_set_mem_functions(allocate, reallocate, release) ||
        !OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CONFIG, NULL))
        return 2;
    const uint64_t first = strtoull(argv[1], NULL, 10), sequences = strtoull(argv[2], NULL, 10);
    for (uint64_t seed = first; seed < first + sequences; seed++)
        run_sequence(seed, strtol(argv[3], NULL, 10), argv + 4, (size_t)argc - 4);
    EVP_PKEY *global = EVP_EC_gen("P-256"); /* as a C++ program's, it is freed after OpenSSL's exit handler */
    OPENSSL_cleanup();
    EVP_PKEY_free(global);
    printf("allocations left: %ld\n", SINCE(4, 0) ? 0 : allocations); /* OpenSSL 4 cleans up only at exit */
    return 0;
}
