/* The seeded choices, and what is printed. */
#include "difference.h"

static uint64_t state;

void seed_choices(uint64_t seed)
{
    state = seed * 0x9e3779b97f4a7c15U;
}

size_t below(size_t n)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(state >> 33) % n;
}

bool one_in(size_t n)
{
    return below(n) == 0;
}

struct bytes chosen_bytes(size_t length)
{
    struct bytes bytes = {.length = length};
    for (size_t i = 0; i < length; i++)
        bytes.data[i] = (unsigned char)below(256);
    return bytes;
}

/* An error that repeats counts once: OpenSSL raises some for each encoder that it has, and the provider doubles those.
 */
long show(const char *call, long result)
{
    printf("%s = %ld", call, result);
    for (unsigned long error = ERR_get_error(), last = 0; error; last = error, error = ERR_get_error()) {
        if (error != last)
            printf(" !%lx", error);
    }
    puts("");
    return result;
}

void *show_pointer(const char *call, const void *result)
{
    show(call, result != NULL);
    return (void *)result;
}

void show_bytes(const char *name, const void *data, size_t length)
{
    printf("%s: ", name);
    for (size_t i = 0; i < length; i++)
        printf("%02x", ((const unsigned char *)data)[i]);
    puts("");
}

void show_names(const OSSL_PARAM *list)
{
    show_pointer("list", list);
    for (; list && list->key; list++)
        printf("%s/%u ", list->key, list->data_type);
    puts("");
}

static bool holds_key_pair(const char *name)
{
    return strstr(name, "pub") || strcmp(name, "priv") == 0 || strcmp(name, "qx") == 0 || strcmp(name, "qy") == 0;
}

void show_values(const OSSL_PARAM *list, int get(void *, OSSL_PARAM *), void *object, bool all)
{
    show_pointer("list", list);
    for (; list && list->key; list++) {
        if (list->data_type == OSSL_PARAM_OCTET_PTR || (!all && holds_key_pair(list->key)))
            continue;
        if (strcmp(list->key, OSSL_SIGNATURE_PARAM_ALGORITHM_ID) == 0)
            continue; /* OpenSSL 3.0 reads a copied context's from the original, even if that is freed */
        unsigned char value[ROOM] = {0};
        OSSL_PARAM one[] = {*list, OSSL_PARAM_END};
        one->data = value;
        one->data_size = list->data_size ? list->data_size : sizeof value;
        if (show(list->key, get(object, one)) > 0 && OSSL_PARAM_modified(one))
            show_bytes("value", value, one->return_size);
    }
}
