/* Vectors of doubles for the instruction set KAIROS_ISA, and the only intrinsics. Without the matching compiler flags
 * the same widths run on generic vectors, so any of them can be checked on any processor. */
#ifndef KAIROS_SIMD_H
#define KAIROS_SIMD_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <immintrin.h>
#endif

#define PASTE(a, b, c) a##b##c
#define EXPAND_AND_PASTE(a, b, c) PASTE(a, b, c)
#define ISA_NAME(name) EXPAND_AND_PASTE(kairos_, KAIROS_ISA, _##name)

#define LANES_portable 2
#define LANES_avx2 4
#define LANES_avx512 8
#define LANES EXPAND_AND_PASTE(LANES_, KAIROS_ISA, )

#if LANES == 8 && defined(__AVX512F__)
#define INTRINSIC(name) _mm512_##name##_pd
#elif LANES == 4 && defined(__AVX2__) && defined(__FMA__)
#define INTRINSIC(name) _mm256_##name##_pd
#endif

/* A kernel is inlined with constant sizes, so that its UNROLLED loops vanish and its arrays become registers. */
#define INLINE static inline __attribute__((always_inline))
#ifdef __clang__
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 32")
#endif

/* Runs the statement with `name` a constant equal to `value`, which lies between 1 and `most`, itself at most 32. */
#define CONSTANT_CASE(name, value, most, statement) \
  case value: {                                     \
    const int(name) = smaller(value, most);         \
    if ((value) <= (most)) (statement);             \
    break;                                          \
  }
#define EIGHT_CASES(name, before, most, statement)   \
  CONSTANT_CASE(name, (before) + 1, most, statement) \
  CONSTANT_CASE(name, (before) + 2, most, statement) \
  CONSTANT_CASE(name, (before) + 3, most, statement) \
  CONSTANT_CASE(name, (before) + 4, most, statement) \
  CONSTANT_CASE(name, (before) + 5, most, statement) \
  CONSTANT_CASE(name, (before) + 6, most, statement) \
  CONSTANT_CASE(name, (before) + 7, most, statement) \
  CONSTANT_CASE(name, (before) + 8, most, statement)
#define WITH_CONSTANT(name, value, most, statement) \
  switch (value) {                                  \
    EIGHT_CASES(name, 0, most, statement)           \
    EIGHT_CASES(name, 8, most, statement)           \
    EIGHT_CASES(name, 16, most, statement)          \
    EIGHT_CASES(name, 24, most, statement)          \
    default: break;                                 \
  }

typedef double vec __attribute__((vector_size(8 * LANES)));
typedef int64_t mask __attribute__((vector_size(8 * LANES))); /* all ones or all zeros in each lane */

#if LANES == 2
#define EACH_LANE(f) f(0), f(1)
#elif LANES == 4
#define EACH_LANE(f) f(0), f(1), f(2), f(3)
#else
#define EACH_LANE(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
#endif

INLINE int smaller(int a, int b) { return a < b ? a : b; }
INLINE int larger(int a, int b) { return a > b ? a : b; }
INLINE int vectors_for(int count) { return (count + LANES - 1) / LANES; }

/* The next piece of `left` items, of at most `most`; the last two are evened out, so that neither is tiny. */
INLINE int next_piece(int left, int most) {
  if (left <= most) return left;
  return left >= 2 * most - 1 ? most : (left + 1) / 2;
}

INLINE vec splat(double value) { return value - (vec){0}; }
INLINE vec choose(mask where, vec yes, vec no) { return (vec)((where & (mask)yes) | (~where & (mask)no)); }

INLINE vec load_unaligned(const double *from) {
  vec value;
  memcpy(&value, from, sizeof value);
  return value;
}

#ifdef INTRINSIC
INLINE vec add_product(vec sum, vec a, vec b) { return INTRINSIC(fmadd)(a, b, sum); }
INLINE vec subtract_product(vec sum, vec a, vec b) { return INTRINSIC(fnmadd)(a, b, sum); }
/* Keeps the compiler from loading a value anew for each of its uses, and from fusing the product that made it. */
INLINE vec in_register(vec x) {
  __asm__("" : "+v"(x));
  return x;
}
INLINE vec square_root(vec x) { return INTRINSIC(sqrt)(x); }
INLINE vec least(vec a, vec b) { return INTRINSIC(min)(a, b); }
INLINE vec greatest(vec a, vec b) { return INTRINSIC(max)(a, b); }
#else
INLINE vec add_product(vec sum, vec a, vec b) { return sum + a * b; }
INLINE vec subtract_product(vec sum, vec a, vec b) { return sum - a * b; }
INLINE vec in_register(vec x) { return x; }
INLINE vec square_root(vec x) {
  for (int lane = 0; lane < LANES; lane++) x[lane] = sqrt(x[lane]);
  return x;
}
INLINE vec least(vec a, vec b) { return choose((mask)(a < b), a, b); }
INLINE vec greatest(vec a, vec b) { return choose((mask)(a > b), a, b); }
#endif

/* Makes the compiler address an array's entries by constant offsets, not by a register each. */
INLINE const double *as_base(const double *array) {
  __asm__("" : "+r"(array));
  return array;
}

INLINE vec clamp(vec x, vec lower, vec upper) { return least(upper, greatest(lower, x)); }
INLINE vec magnitude(vec x) { return (vec)((mask)x & INT64_MAX); }

INLINE unsigned lane_bits(mask where) {
#if defined(INTRINSIC) && LANES == 4
  return (unsigned)_mm256_movemask_pd((__m256d)where);
#elif defined(INTRINSIC)
  return _mm512_movepi64_mask((__m512i)where);
#else
  unsigned bits = 0;
  UNROLLED for (int lane = 0; lane < LANES; lane++) bits |= (unsigned)where[lane] & 1U << lane;
  return bits;
#endif
}

/* The lanes where a < b, or a ≤ b, as bits; and the values of some lanes, stored side by side. The store may write a
 * whole vector. */
#if defined(INTRINSIC) && LANES == 8
INLINE unsigned lanes_below(vec a, vec b) { return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ); }
INLINE unsigned lanes_at_most(vec a, vec b) { return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ); }
INLINE void store_lanes(double *to, unsigned lanes, vec x) {
  _mm512_storeu_pd(to, _mm512_mask_compress_pd(x, lanes, x));
}
#else
INLINE unsigned lanes_below(vec a, vec b) { return lane_bits((mask)(a < b)); }
INLINE unsigned lanes_at_most(vec a, vec b) { return lane_bits((mask)(a <= b)); }
#ifdef INTRINSIC
INLINE void store_lanes(double *to, unsigned lanes, vec x) {
  /* For each set of lanes, the halves of the doubles in them, as octal digits from the right. */
  static const uint32_t halves[16] = {0,   010,   032,   03210,   054,   05410,   05432,   0543210,
                                      076, 07610, 07632, 0763210, 07654, 0765410, 0765432, 076543210};
  const __m256i order =
      _mm256_srlv_epi32(_mm256_set1_epi32((int)halves[lanes]), _mm256_setr_epi32(0, 3, 6, 9, 12, 15, 18, 21));
  _mm256_storeu_pd(to, (__m256d)_mm256_permutevar8x32_ps((__m256)x, order));
}
#else
INLINE void store_lanes(double *to, unsigned lanes, vec x) {
  UNROLLED for (int lane = 0; lane < LANES; lane++) *to = x[lane], to += lanes >> lane & 1;
}
#endif
#endif

#ifdef __clang__
#define SHUFFLE(a, b, index) __builtin_shufflevector(a, b, EACH_LANE(index))
#else
#define SHUFFLE(a, b, index) __builtin_shuffle(a, b, (mask){EACH_LANE(index)})
#endif

/* Lane j gets the value of lane j + `step`, round the end. */
INLINE vec rotated(vec x, const int step) {
#define ROTATED_LANE(lane) x[((lane) + step) % LANES]
  return (vec){EACH_LANE(ROTATED_LANE)};
}

/* One stage of a transposition: swaps the off-diagonal blocks of side SIDE in each square of twice that side. */
#define FIRST_OF_PAIR(lane) ((lane)&SIDE ? LANES + (lane)-SIDE : (lane))
#define SECOND_OF_PAIR(lane) ((lane)&SIDE ? LANES + (lane) : (lane) + SIDE)
#define SWAP_BLOCKS(rows, count, side)                                                          \
  UNROLLED for (int i = 0; i < (count); i++) {                                                  \
    enum { SIDE = (side) };                                                                     \
    if (i & SIDE) continue;                                                                     \
    const vec a = (rows)[i], b = (rows)[i + SIDE];                                              \
    (rows)[i] = SHUFFLE(a, b, FIRST_OF_PAIR), (rows)[i + SIDE] = SHUFFLE(a, b, SECOND_OF_PAIR); \
  }

INLINE void transpose_pairs(vec rows[2]) { SWAP_BLOCKS(rows, 2, 1); }

INLINE void transpose(vec rows[LANES]) {
  SWAP_BLOCKS(rows, LANES, 1);
#if LANES > 2
  SWAP_BLOCKS(rows, LANES, 2);
#endif
#if LANES > 4
  SWAP_BLOCKS(rows, LANES, 4);
#endif
}

/* Two neighbouring doubles at base + offset[2i], for each pair i of lanes. */
#if defined(INTRINSIC) && LANES == 4
INLINE vec load_pairs(const double *base, const int64_t *offset) {
  const __m128d low = _mm_loadu_pd(base + offset[0]), high = _mm_loadu_pd(base + offset[2]);
  return _mm256_insertf128_pd(_mm256_castpd128_pd256(low), high, 1);
}
#elif defined(INTRINSIC)
INLINE vec load_pairs(const double *base, const int64_t *offset) {
  __m512d pairs = _mm512_broadcast_f64x2(_mm_loadu_pd(base + offset[0]));
  UNROLLED for (int lane = 2; lane < LANES; lane += 2) {
    pairs = _mm512_mask_broadcast_f64x2(pairs, (__mmask8)(3 << lane), _mm_loadu_pd(base + offset[lane]));
  }
  return pairs;
}
#else
INLINE vec load_pairs(const double *base, const int64_t *offset) {
#define LOAD_HALF_PAIR(lane) base[offset[(lane) & ~1] + ((lane)&1)]
  return (vec){EACH_LANE(LOAD_HALF_PAIR)};
}
#endif

INLINE void store_pairs(double *base, const int64_t *offset, vec pairs) {
  const union {
    vec whole;
    double __attribute__((vector_size(16))) pair[LANES / 2];
  } parts = {in_register(pairs)};
  UNROLLED for (int i = 0; i < LANES / 2; i++) memcpy(base + offset[2 * i], &parts.pair[i], sizeof parts.pair[i]);
}

/* Results below 10⁻³⁰⁸ cost x86 processors a hundred cycles each. */
INLINE void flush_underflows(int flush) {
#ifdef __SSE2__
  _MM_SET_FLUSH_ZERO_MODE(flush ? _MM_FLUSH_ZERO_ON : _MM_FLUSH_ZERO_OFF);
#else
  (void)flush;
#endif
}

#endif
