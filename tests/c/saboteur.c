/* A provider that is the module at $SABOTEUR_MODULE, but for one fault. $SABOTEUR_FAULT is an operation's number, a
 * function's number and a result: in each algorithm of that operation, that function then only returns that result.
 * With no fault, it lists each operation and function that the module has on standard error. */
#include <dlfcn.h>
#include <openssl/core_dispatch.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_ALGORITHMS = 40, MOST_FUNCTIONS = 40 };

static long faulty_operation, faulty_function, result;
static OSSL_FUNC_provider_query_operation_fn *real_query;

static long only_return(void)
{
    return result;
}

static void copy(OSSL_DISPATCH *to, const OSSL_DISPATCH *from, long id, void (*replacement)(void))
{
    for (; from->function_id; from++, to++)
        *to = (OSSL_DISPATCH){from->function_id, from->function_id == id ? replacement : from->function};
}

static const OSSL_ALGORITHM *query(void *context, int operation, int *no_cache)
{
    static OSSL_ALGORITHM algorithms[MOST_ALGORITHMS];
    static OSSL_DISPATCH functions[MOST_ALGORITHMS][MOST_FUNCTIONS];
    const OSSL_ALGORITHM *real = real_query(context, operation, no_cache);
    for (int i = 0; real && real[i].algorithm_names; i++) {
        for (const OSSL_DISPATCH *each = real[i].implementation; !faulty_operation && each->function_id; each++)
            fprintf(stderr, "saboteur: %d %d\n", operation, each->function_id);
        if (operation == faulty_operation) {
            algorithms[i] = real[i];
            algorithms[i].implementation = functions[i];
            copy(functions[i], real[i].implementation, faulty_function, (void (*)(void))only_return);
        }
    }
    return operation == faulty_operation ? algorithms : real;
}

__attribute__((visibility("default"))) int OSSL_provider_init(const OSSL_CORE_HANDLE *handle, const OSSL_DISPATCH *core,
                                                              const OSSL_DISPATCH **out, void **context)
{
    static OSSL_DISPATCH functions[MOST_FUNCTIONS];
    char *fault = getenv("SABOTEUR_FAULT");
    const char *path = getenv("SABOTEUR_MODULE");
    void *module = path ? dlopen(path, RTLD_NOW) : NULL;
    if (!module || !fault ||
        !((OSSL_provider_init_fn *)dlsym(module, "OSSL_provider_init"))(handle, core, out, context))
        abort();
    faulty_operation = strtol(fault, &fault, 10);
    faulty_function = strtol(fault, &fault, 10);
    result = strtol(fault, &fault, 10);
    for (const OSSL_DISPATCH *each = *out; each->function_id; each++) {
        if (each->function_id == OSSL_FUNC_PROVIDER_QUERY_OPERATION)
            real_query = OSSL_FUNC_provider_query_operation(each);
    }
    copy(functions, *out, OSSL_FUNC_PROVIDER_QUERY_OPERATION, (void (*)(void))query);
    *out = functions;
    return 1;
}
