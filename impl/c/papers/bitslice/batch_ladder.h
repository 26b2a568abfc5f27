/* The Montgomery ladder on the generator, with another scalar in each lane (Brumley et al., sections 4.2 to 4.4),
 * repaired as docs/errata.md says. Nothing here depends on a scalar. */
#pragma once

#include "papers/bitslice/batch_field.h"

#include "batch_constants.h"

typedef struct {
    batch_workspace w;
    batch x, y, root_b;   /* the generator and sqrt(b), in every lane */
    batch X1, Z1, X2, Z2; /* P1 and P2, where P2 - P1 is the generator */
    batch A, B, C, D;
} batch_ladder;

/* With LINEAR_MAPS: the products by x, and by sqrt(b) or else by a b that is short. They are generated. */
void x_map(void *r, const void *a), b_map(void *r, const void *a);
extern const unsigned x_map_gates[2], b_map_gates[2];

/* r = constant a. r is not a. */
INLINE void times_constant(batch_ladder *L, batch *r, const batch *a, const batch *constant,
                           void map(void *, const void *), const unsigned *gates)
{
    if (LINEAR_MAPS) {
        enum phase left = enter_phase(PHASE_MAP);
        tally_gates(gates);
        enter_phase(left);
        map(r, a);
    } else {
        batch_mul(&L->w, r, constant, a);
    }
}

/* (P1, P2) = (2 P1, P1 + P2). Cost: 5M + 4S and a product by sqrt(b), where one M is by x.
 * curve2251 has a short b but a dense sqrt(b), so its own step takes X4 = C^2 + b D^2, with one more squaring. */
OUTLINE void batch_ladder_step(batch_ladder *L)
{
    batch *A = &L->A, *B = &L->B, *C = &L->C, *D = &L->D;
    tally(OP_LADDER_STEP);
    batch_mul(&L->w, A, &L->X1, &L->Z2);
    batch_mul(&L->w, B, &L->X2, &L->Z1);
    batch_add(C, A, B);
    batch_sqr(&L->Z2, C); /* Z3 = (A + B)^2 */
    batch_mul(&L->w, A, A, B);
    times_constant(L, B, &L->Z2, &L->x, LINEAR_MAPS ? x_map : NULL, LINEAR_MAPS ? x_map_gates : NULL);
    batch_add(&L->X2, A, B); /* X3 = x Z3 + A B */

    batch_sqr(C, &L->X1);
    batch_sqr(D, &L->Z1);
    batch_mul(&L->w, &L->Z1, C, D); /* Z4 = C D */
    if (MAP_IS_BY_B)
        batch_sqr(A, D);
    times_constant(L, B, MAP_IS_BY_B ? A : D, &L->root_b, LINEAR_MAPS ? b_map : NULL, LINEAR_MAPS ? b_map_gates : NULL);
    if (MAP_IS_BY_B) {
        batch_sqr(A, C);
        batch_add(&L->X1, A, B); /* X4 = C^2 + b D^2 */
    } else {
        batch_add(A, C, B);
        batch_sqr(&L->X1, A); /* X4 = (C + sqrt(b) D)^2 */
    }
}

/* Leaves P1 as (X1, Z1) = (x1, y1), and O as (0, 0). Cost: 10M + 1S + I.
 * Departure: the paper expects no exceptions. A lane with P1 = O, or with P2 = O and so P1 = -P, inverts zero, which
 * harms no other lane; masks put it right. */
OUTLINE void batch_ladder_recover(batch_ladder *L)
{
    batch *t0 = &L->A, *t1 = &L->B, *N = &L->C, *D = &L->D;
    enum phase left = enter_phase(PHASE_POSTCOMPUTE);
    slice infinite = batch_zero_lanes(&L->Z1), negative = batch_zero_lanes(&L->Z2);
    batch_mul(&L->w, t0, &L->Z1, &L->Z2);
    batch_mul(&L->w, t1, &L->x, &L->Z2);

    batch_mul(&L->w, N, &L->x, &L->Z1); /* N = (X1 + x Z1)(X2 + x Z2) + (x^2 + y) Z1 Z2 */
    batch_add(N, N, &L->X1);
    batch_add(D, &L->X2, t1);
    batch_mul(&L->w, N, N, D);
    batch_sqr(D, &L->x);
    batch_add(D, D, &L->y);
    batch_mul(&L->w, D, D, t0);
    batch_add(N, N, D);

    batch_mul(&L->w, D, &L->x, t0); /* D = 1 / (x Z1 Z2) */
    batch_invert(&L->w, D, D);
    batch *x1 = &L->X1, *y1 = &L->Z1;
    batch_mul(&L->w, x1, &L->X1, t1); /* x1 = X1 x Z2 D */
    batch_mul(&L->w, x1, x1, D);
    batch_add(y1, &L->x, x1); /* y1 = y + (x + x1) N D */
    batch_mul(&L->w, y1, y1, N);
    batch_mul(&L->w, y1, y1, D);
    batch_add(y1, y1, &L->y);

    /* In both exceptional lanes D = 0, so that (x1, y1) = (0, y). */
    for (int i = 0; i < M; i++) {
        slice x = slice_and(L->x.c[i], negative);
        x1->c[i] = slice_xor(x1->c[i], x);
        y1->c[i] = slice_and(slice_xor(y1->c[i], x), ~infinite);
    }
    enter_phase(left);
}

/* k G, for the `bits` slices of k. It starts from (O, G), so leading zeros need no care.
 * Departure: the paper stores its constants bitsliced. Here each batch broadcasts them. */
OUTLINE void batch_ladder_run(batch_ladder *L, const slice *k, int bits)
{
    static const uint64_t zero[(M + 63) / 64], one[(M + 63) / 64] = {1};
    batch_broadcast(&L->x, GENERATOR_X);
    batch_broadcast(&L->y, GENERATOR_Y);
    batch_broadcast(&L->root_b, ROOT_B);
    batch_broadcast(&L->X1, one);
    batch_broadcast(&L->Z1, zero);
    batch_broadcast(&L->X2, GENERATOR_X);
    batch_broadcast(&L->Z2, one);
    for (int i = bits; i >= 0; i--) {
        /* Swapping back after step i and swapping for step i - 1 are merged. */
        slice swap = slice_xor(term(k, bits, i, false), term(k, bits, i - 1, false));
        batch_swap_if(&swap, &L->X1, &L->X2);
        batch_swap_if(&swap, &L->Z1, &L->Z2);
        if (i > 0)
            batch_ladder_step(L);
    }
    batch_ladder_recover(L);
}
