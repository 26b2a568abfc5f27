/* Hands an element of ours to a user's function, in stores that are as wide as its loads.
 *
 * A core forwards a recent store to a load that lies within it. A load that spans two stores must wait until both have
 * reached the cache, which takes longer than a small product. LOAD_BITS is the widest load in the user's code. */
#pragma once

#include "papers/field/field.h"

#if defined(__AVX512F__) && LOAD_BITS >= 512 && M > 128
#define STORE_BITS 512
#elif defined(__AVX__) && LOAD_BITS >= 256 && M > 128
#define STORE_BITS 256
#else
#define STORE_BITS 128
#endif

/* Room for an unreduced product, and so for an operand that is padded to whole registers. */
typedef struct {
    _Alignas(STORE_BITS / 8) uint64_t w[2 * LIMBS * LIMB_WORDS];
} words;

#if STORE_BITS == 128

INLINE void store_operand(words *r, const limb *a, UNUSED bool is_call)
{
    UNROLL
    for (int i = 0; i < LIMBS; i++)
        memcpy(&r->w[2 * i], &a[i], sizeof(limb));
}

#else

enum { REGISTER_LIMBS = STORE_BITS / 128 };
typedef uint64_t wide_register __attribute__((vector_size(STORE_BITS / 8)));

/* Where inlined code has no use for a wide register, gcc drops it only if it was made of whole limbs. clang would move
 * those through general registers. */
#if defined(__clang__)
typedef wide_register joined_limbs;
#define ELEMENTS(a) (a)[0], (a)[1]
#else
typedef uint128 joined_limbs __attribute__((vector_size(STORE_BITS / 8)));
#define ELEMENTS(a) (uint128)(a)
#endif

/* The padding serves a masked load, which waits unless one store covers even the words that it leaves out. */
INLINE void store_operand(words *r, const limb *a, bool is_call)
{
    limb padded[LIMBS + REGISTER_LIMBS] = {0};
    poly_copy(padded, a, LIMBS);
    UNROLL
    for (int i = 0; i < LIMBS; i += REGISTER_LIMBS) {
        const limb *p = &padded[i];
#if STORE_BITS == 512
        joined_limbs joined = {ELEMENTS(p[0]), ELEMENTS(p[1]), ELEMENTS(p[2]), ELEMENTS(p[3])};
#else
        joined_limbs joined = {ELEMENTS(p[0]), ELEMENTS(p[1])};
#endif
        wide_register whole = (wide_register)joined;
        if (is_call) /* or else clang would store the limbs one by one */
            __asm__("" : "+x"(whole));
        *(wide_register *)&r->w[2 * i] = whole;
    }
}

#endif
