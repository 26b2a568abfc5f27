/* What `char2 try` times: field operations and scalar multiplications, on a user's functions or on ours in their place.
 * Only what uses a replaced function is exported, since the rest would take most of the time to compile. */
#include "user/substituted.h"

typedef fe number;
#include "units/drive.h"
#include "units/touch.h"

/* The loops of the field operations are those that a user would write. A replaced function reads its operands where
 * they lie, and writes a reduced result where it belongs. A copy on the way would stall any load that is wider than the
 * stores before it. No operand is made here either: units/user.py gives each batch cases of its own. */

INLINE uint64_t *words_at(const fe *a)
{
    return __builtin_assume_aligned(a, sizeof(limb));
}

/* An odd number of words leaves half a limb, which a product may have used as scratch. */
INLINE void clear_padding(fe *a)
{
    if (WORDS % 2)
        words_at(a)[WORDS] = 0;
}

/* A result that is not REDUCED is not yet fit to be an operand, so our part of its reduction is timed with it. */
INLINE void unary(unary_function *function, int form, bool by_words, fe *out, const fe *in)
{
    words R;
    if (form == REDUCED) {
        function(words_at(out), words_at(in));
    } else {
        function(R.w, words_at(in));
        *out = result_of(R.w, form, by_words);
    }
}

INLINE fe reduced_product(const uint64_t *a, const uint64_t *b)
{
    fe_wide c;
    product_of_words(c.v, a, b);
    return fe_reduce(c);
}

/* It may use out[1] as scratch. */
INLINE void mul(fe *out, const fe *in)
{
    if (MUL_FORM == NOT_REPLACED) {
        *out = fe_reduce(fe_mul_wide(in[0], in[1]));
    } else if (MUL_FORM == REDUCED) {
        char2_user_mul(words_at(out), words_at(&in[0]), words_at(&in[1]));
        clear_padding(out);
    } else {
        *out = reduced_product(words_at(&in[0]), words_at(&in[1]));
    }
}

INLINE void sqr(fe *out, const fe *in)
{
    if (SQR_FORM)
        unary(char2_user_sqr, SQR_FORM, SQR_STORES_WORDS, out, in);
    else
        *out = fe_sqr(*in);
}

INLINE void square_root(fe *out, const fe *in)
{
    if (SQRT_FORM)
        unary(char2_user_sqrt, SQRT_FORM, SQRT_STORES_WORDS, out, in);
    else
        *out = fe_sqrt(*in);
}

INLINE void half_trace(fe *out, const fe *in)
{
    if (HALFTRACE_FORM)
        unary(char2_user_halftrace, HALFTRACE_FORM, HALFTRACE_STORES_WORDS, out, in);
    else
        *out = fe_half_trace_var(*in);
}

/* The user's function need not take zero. */
INLINE void invert(fe *out, const fe *in)
{
    if (INV_FORM && !fe_is_zero(*in))
        unary(char2_user_inv, INV_FORM, INV_STORES_WORDS, out, in);
    else
        *out = INV_FORM ? fe_zero() : fe_invert_var(*in);
}

INLINE void each_case(void step(fe *, const fe *), size_t inputs, fe *out, const fe *in, size_t cases)
{
    for (const fe *end = out + cases; out < end; in += inputs, out++) {
        step(out, in);
        memory_barrier(); /* the cases are not merged into vector code */
    }
}

/* The last case has no next result to use as scratch, so it gets a place of its own. */
INLINE bool drive_passes(const struct char2_job *job, void pass(fe *, const fe *, size_t), size_t inputs)
{
    if (job->chained || !job_has_shape(job, inputs, 1) || job->cases == 0)
        return false;
    const fe *in = job->in;
    fe *out = job->out, spare[2] = {0};
    size_t last = job->cases - 1;
    for (size_t repeats = job->repeats; repeats > 0; repeats--) {
        pass(out, in, last);
        pass(spare, in + last * inputs, 1);
        out[last] = spare[0];
    }
    return true;
}

/* Defines the operation `name`, on independent cases. Its pass is a real function, since only there does gcc learn from
 * `restrict` that a result overlaps no operand. */
#define STREAMS(name, pass, step, inputs)                                                                              \
    OUTLINE void pass(fe *restrict out, const fe *restrict in, size_t cases)                                           \
    {                                                                                                                  \
        each_case(step, inputs, out, in, cases);                                                                       \
    }                                                                                                                  \
    static bool name(const struct char2_job *job)                                                                      \
    {                                                                                                                  \
        return drive_passes(job, pass, inputs);                                                                        \
    }

STREAMS(run_independent_mul, mul_each, mul, 2)
STREAMS(run_sqr, sqr_each, sqr, 1)
STREAMS(run_sqrt, sqrt_each, square_root, 1)
STREAMS(run_half_trace, half_trace_each, half_trace, 1)
STREAMS(run_invert, invert_each, invert, 1)

INLINE void chain_link(words *r, const words *a, const fe *b)
{
    if (MUL_FORM == NOT_REPLACED)
        fe_to_words(r->w, fe_reduce(fe_mul_wide(fe_of_words(a->w), *b)));
    else if (MUL_FORM == REDUCED)
        char2_user_mul(r->w, a->w, words_at(b));
    else
        store_operand(r, reduced_product(a->w, words_at(b)).v, MUL_IS_CALL, MUL_LOADS_WIDE);
}

/* A result may not overlap its operand, so the chain goes back and forth between x and y. */
OUTLINE bool run_chained_mul(const struct char2_job *job)
{
    if (!job_has_shape(job, 2, 1))
        return false;
    const fe *first = job->in, *end = first + 2 * job->cases;
    words x, y;
    store_operand(&x, first->v, MUL_IS_CALL, MUL_LOADS_WIDE);
    for (size_t repeats = job->repeats; repeats > 0; repeats--) {
        for (const fe *in = first; in < end; in += 4) {
            chain_link(&y, &x, &in[1]);
            if (in + 2 == end) {
                store_operand(&x, y.v, MUL_IS_CALL, MUL_LOADS_WIDE);
                break;
            }
            chain_link(&x, &y, &in[3]);
        }
    }
    poly_copy(job->out, x.v, LIMBS);
    clear_padding(job->out);
    return true;
}

static bool run_mul(const struct char2_job *job)
{
    return job->chained ? run_chained_mul(job) : run_independent_mul(job);
}

#if HAS_CURVE
#include "papers/method/double_and_add.h"
#include "papers/method/halve_and_add.h"
#include "papers/method/ladder.h"
#include "papers/method/tau_and_add.h"
#include "papers/method/tau_right_to_left.h"
#include "units/drive_methods.h"

INLINE affine own_method(scalar k, const affine *P, UNUSED method_options options)
{
    words K = {{0}}, Px, Py, x, y;
    memcpy(K.w, &k, SCALAR_BYTES);
    store_operand(&Px, P->x.v, true, true);
    store_operand(&Py, P->y.v, true, true);
    char2_user_kp(x.w, y.w, K.w, Px.w, Py.w);
    return (affine){result_of(x.w, PARTLY_REDUCED, false), result_of(y.w, PARTLY_REDUCED, false)};
}

METHOD(run_double_and_add, double_and_add_var)
METHOD(run_halve_and_add, halve_and_add_var)
METHOD(run_tau_and_add, tau_and_add_var)
METHOD(run_tau_right_to_left, tau_right_to_left_var)
METHOD(run_ladder, montgomery_ladder)
METHOD(run_kp, own_method)
#endif

static const struct char2_operation operations[] = {
    {.name = "user-mul", .run = HAS_MUL ? run_mul : NULL, .prepare = touch},
    {.name = "user-sqr", .run = HAS_SQR ? run_sqr : NULL, .prepare = touch},
    {.name = "user-sqrt", .run = HAS_SQRT ? run_sqrt : NULL, .prepare = touch},
    {.name = "user-halftrace", .run = HAS_HALFTRACE ? run_half_trace : NULL, .prepare = touch},
    {.name = "user-inv", .run = HAS_INV ? run_invert : NULL, .prepare = touch},
#if HAS_CURVE
    {.name = "user-double-and-add", .run = HAS_DOUBLE_AND_ADD ? run_double_and_add : NULL},
    {.name = "user-halve-and-add", .run = HAS_HALVE_AND_ADD ? run_halve_and_add : NULL},
    {.name = "user-tau-and-add", .run = HAS_TAU_AND_ADD ? run_tau_and_add : NULL},
    {.name = "user-tau-right-to-left", .run = HAS_TAU_RIGHT_TO_LEFT ? run_tau_right_to_left : NULL},
    {.name = "user-ladder", .run = HAS_LADDER ? run_ladder : NULL},
    {.name = "user-kp", .run = HAS_KP ? run_kp : NULL},
#endif
};

void drain_public_counts(void (*visit)(const char *phase, const char *op, uint64_t count)); /* user/arithmetic.c */

const struct char2_descriptor char2_descriptor = CHAR2_DESCRIPTOR(operations, !COUNTING ? NULL
                                                                              : HAS_KP  ? drain_public_counts
                                                                                        : drain_counts);
