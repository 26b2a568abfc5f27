/* Point halving (Taverne et al., section 3.1), for Tr(a) = 1 and a point of odd order other than O.
 * Here x and lambda are always canonical, so LR2 neither helps nor hinders a halving. */
#pragma once

#include "curve/point.h"
#include "field/half_trace.h"

/* The half of odd order, from h = H(u + a) and t = v + u h, for the point (u, v). */
INLINE lambda_affine choose_half(fe u, fe h, fe t)
{
    limb trace = fe_trace_mask(t);
    return (lambda_affine){fe_sqrt(fe_add(t, fe_masked(u, ~trace))), fe_add(h, fe_masked(fe_one(), trace))};
}

/* Cost: 1M, one half-trace and one square root. */
INLINE lambda_affine point_halve_var(lambda_affine P)
{
    fe h = fe_half_trace_var(fe_add(P.x, CURVE_A), INTERLEAVED);
    fe t = fe_reduce_fully(fe_mul(P.x, fe_add(fe_add(P.x, P.lambda), h)));
    return choose_half(P.x, h, t);
}

/* The first halving of a scalar multiplication starts from affine coordinates, at the same cost. */
OUTLINE lambda_affine affine_halve_var(const affine *P)
{
    fe u = fe_canonical(P->x), h = fe_half_trace_var(fe_add(u, CURVE_A), INTERLEAVED);
    return choose_half(u, h, fe_canonical(fe_add(P->y, fe_product(u, h))));
}

/* Cost: 1M. */
INLINE affine lambda_to_affine(lambda_affine P)
{
    return (affine){P.x, fe_reduce(fe_mul(P.x, fe_add(P.x, P.lambda)))};
}
