/* Solving x^2 + x = c: Taverne et al., Algorithm 1 of the paper and of the slides, repaired as docs/errata.md says.
 *
 * The result s is H(c) or H(c) + 1, so s^2 + s = c + Tr(c). c must be canonical, and so is s.
 *
 * Lines 3 to 5 remove the even powers, by H(e^2) = H(e) + e + Tr(e). Here a pass removes all that there are at once,
 * and leaves half as many. Departure: the passes stop when what is left fits one word, and eight more table rows
 * take its even bits; this is the paper's closing remark, that more memory buys more speed. */
#pragma once

#include "field/lookup.h"
#include "field/square_root.h"

enum { HALF_TRACE_ROWS = (M - 3) / 8 + 1 };

/* Line 1. Row i of the first has H of the sums of z^(8i + 1), z^(8i + 5), z^(8i + 3) and z^(8i + 7), in that order
 * of index bits. The second is the same one power lower. */
extern const lookup_row half_trace_odd[HALF_TRACE_ROWS], half_trace_even[8];

/* Moves the odd bits of each byte into its high nibble. */
INLINE uint64_t odd_bits_as_indices(uint64_t word)
{
    return (word & 0xa0a0a0a0a0a0a0a0) | (word << 3 & 0x5050505050505050);
}

/* Line 6, for words first to last - 1 of c. */
INLINE void half_trace_accumulate_var(lookup_sum *sum, fe c, int first, int last)
{
    UNROLL
    for (int i = WORDS - 1; i >= 0; i--)
        if (first <= i && i < last)
            lookup_word_var(sum, half_trace_odd + 8 * i, 1, HALF_TRACE_ROWS - 8 * i,
                            odd_bits_as_indices(fe_word(c, i)));
}

enum half_trace_order {
    PRINTED_ORDER, /* every pass, then every look-up */
    INTERLEAVED    /* a word is looked up as soon as no later pass can change it (section 2.4) */
};

INLINE fe fe_half_trace_var(fe c, enum half_trace_order order)
{
    tally(OP_HALF_TRACE);
    lookup_sum sum = {0};
    fe s = fe_zero(), e = c;
    int words = WORDS;   /* of e */
    int waiting = WORDS; /* words of c that are not looked up yet */
    UNROLL
    for (int pass = 0; pass < 4; pass++) {
        if (words == 1)
            continue;
        int limbs = (words + 1) / 2;
        words = limbs;
        e = fe_gather(e, limbs, EVEN);
        if (order == INTERLEAVED) {
            half_trace_accumulate_var(&sum, c, words, waiting);
            waiting = words;
        }
        c = fe_add(c, e);
        s = fe_add(s, e);
    }
    if (order == PRINTED_ORDER) { /* keeps the compiler from interleaving by itself */
        poly_copy_opaque(s.v, s.v);
        poly_copy_opaque(c.v, c.v);
        memory_barrier();
    }
    lookup_word_var(&sum, half_trace_even, 1, 8, odd_bits_as_indices(fe_word(e, 0) << 1));
    half_trace_accumulate_var(&sum, c, 0, waiting);
    return fe_add(s, lookup_total(&sum));
}
