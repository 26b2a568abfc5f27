/* Points of y^2 + xy = x^3 + a x^2 + b.
 *
 * A projective point (X : Y : Z) is (X/Z, Y/Z^2), and is O when Z = 0. Kim-Kim coordinates add T = Z^2; it is kept
 * whenever the variant uses a Kim-Kim formula. An affine O is written (0, 0), which is on no curve. */
#pragma once

#include "field/fused.h"
#include "field/invert.h"

#include "curve_constants.h"
#if FAST_TRACK
#include "fast_constants.h"
#endif

typedef struct {
    fe x, y;
} affine;

typedef struct {
    fe x, lambda; /* lambda = x + y/x */
} lambda_affine;

typedef struct {
    fe X, Y, Z, T;
} point;

#define KEEPS_T (DOUBLING == KIM_KIM || ADDITION == KIM_KIM)

INLINE fe z_squared(const point *P)
{
    return KEEPS_T ? P->T : fe_square(P->Z);
}

/* For a formula that did not need Z^2 itself. */
INLINE void point_set(point *R, fe X, fe Y, fe Z)
{
    R->X = X;
    R->Y = Y;
    R->Z = Z;
    if (KEEPS_T)
        R->T = fe_square(Z);
}

INLINE point point_infinity(void)
{
    return (point){.X = fe_one()};
}

INLINE point point_from_affine(const affine *P)
{
    return (point){P->x, P->y, fe_one(), fe_one()};
}

INLINE fe times_a(fe x)
{
    return A_IS_ZERO ? fe_zero() : A_IS_ONE ? x : fe_product(CURVE_A, x);
}

/* b x, unreduced. curve2251's b is shorter than a word (Taverne et al., section 3.3). */
INLINE fe_wide times_b(fe x)
{
    fe_wide r = {0};
    if (B_IS_ONE)
        poly_copy(r.v, x.v, LIMBS);
    else if (B_IS_SHORT && MULTIPLIER != COMB)
        r = fe_mul_short(x, fe_word(CURVE_B, 0));
    else
        r = fe_mul(CURVE_B, x);
    return r;
}

/* Whether neither coordinate has a bit from M up, and they satisfy the equation. */
OUTLINE bool point_is_on_curve(const affine *P)
{
    limb excess = (P->x.v[LIMBS - 1] | P->y.v[LIMBS - 1]) & ~limb_low_bits(M - 128 * (LIMBS - 1));
    fe left = fe_product(P->y, fe_add(P->y, P->x));
    fe right = fe_add(fe_product(fe_square(P->x), fe_add(P->x, CURVE_A)), CURVE_B);
    return ((excess[0] | excess[1]) == 0) & fe_is_zero(fe_add(left, right));
}

/* -(x, y) = (x, x + y) if the digit is negative, without a branch that could not be predicted. */
INLINE affine affine_with_sign(const affine *P, int digit)
{
    return (affine){P->x, fe_add(P->y, fe_masked(P->x, limb_both(word_mask(digit < 0))))};
}

/* Cost: 1M. */
INLINE point point_negative(const point *P)
{
    point R = *P;
    R.Y = fe_add(P->Y, fe_product(P->X, P->Z));
    return R;
}

/* P, given 1/Z. Cost: 2M + 1S. */
OUTLINE affine point_scale(const point *P, fe inverse)
{
    return (affine){fe_product(P->X, inverse), fe_product(P->Y, fe_square(inverse))};
}

/* O comes out as (0, 0), since the inverse of zero does. */
INLINE affine point_to_affine_var(const point *P)
{
    return point_scale(P, fe_invert_var(P->Z));
}
