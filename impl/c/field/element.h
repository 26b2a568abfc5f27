/* Elements of GF(2^M) in polynomial basis, their sums, and reduction.
 *
 * An fe has degree below M. Under LR2 (Negre and Robert, section 4.2 and Figure 1) it may fill its limbs instead, and
 * fe_canonical must come before whatever looks at its bits. An fe_wide is an unreduced product. */
#pragma once

#include "poly/shift.h"

typedef struct {
    limb v[LIMBS];
} fe;

typedef struct {
    limb v[2 * LIMBS];
} fe_wide;

#include "field_constants.h"

/* Outside the inner loops, field operations are real functions. But a call costs as much as a product of two limbs,
 * which the fast track cannot spare. */
#if FAST_TRACK && LIMB_LANES == 2 && M <= 256
#define FIELD_CALL INLINE
#else
#define FIELD_CALL OUTLINE
#endif

INLINE fe fe_zero(void)
{
    return (fe){0};
}

INLINE fe fe_one(void)
{
    return (fe){{EACH_LANE(1, 0)}};
}

INLINE uint64_t fe_word(fe a, int i)
{
    return a.v[i / 2][i % 2];
}

INLINE fe fe_add(fe a, fe b)
{
    poly_add(a.v, a.v, b.v, LIMBS);
    return a;
}

INLINE fe fe_add3(fe a, fe b, fe c)
{
    return fe_add(fe_add(a, b), c);
}

/* For a product of canonical elements: canonical, even under LR2. */
INLINE fe fe_reduce_fully(fe_wide c)
{
    fe r;
    tally(OP_REDUCE);
    reduce_product(r.v, c.v);
    return r;
}

INLINE fe fe_reduce(fe_wide c)
{
    if (REDUCTION != LR2)
        return fe_reduce_fully(c);
    fe r;
    tally(OP_REDUCE);
    reduce_to_limbs(r.v, c.v);
    return r;
}

INLINE fe fe_canonical(fe a)
{
    fe r = a;
    if (REDUCTION == LR2)
        reduce_top_bits(r.v, a.v);
    return r;
}

/* a where mask is all ones, zero where it is zero. */
INLINE fe fe_masked(fe a, limb mask)
{
    UNROLL
    for (int i = 0; i < LIMBS; i++)
        a.v[i] = limb_and(a.v[i], mask);
    return a;
}

INLINE fe fe_select(limb mask, fe if_set, fe if_clear)
{
    return fe_add(if_clear, fe_masked(fe_add(if_set, if_clear), mask));
}

INLINE void fe_swap_if(limb mask, fe *a, fe *b)
{
    fe difference = fe_masked(fe_add(*a, *b), mask);
    *a = fe_add(*a, difference);
    *b = fe_add(*b, difference);
}

/* Without a branch; it is the caller that may take one. */
INLINE bool fe_is_zero(fe a)
{
    a = fe_canonical(a);
    limb any = a.v[0];
    UNROLL
    for (int i = 1; i < LIMBS; i++)
        any |= a.v[i];
    return (any[0] | any[1]) == 0;
}

/* All ones if Tr(a) = 1, zero otherwise, for a canonical a. The trace is the sum of the coefficients in TRACE_BITS. */
INLINE limb fe_trace_mask(fe a)
{
    limb sum = limb_zero();
    UNROLL
    for (size_t i = 0; i < sizeof TRACE_BITS / sizeof *TRACE_BITS; i++) {
        int bit = TRACE_BITS[i];
        sum ^= limb_all_quarters((uint32_t)((limb_quarters)a.v[bit / 128])[bit % 128 / 32]) << (31 - bit % 32);
    }
    return limb_top_bit_mask(sum);
}
