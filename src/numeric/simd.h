#ifndef NUMERIC_SIMD_H
#define NUMERIC_SIMD_H

#include <math.h>
#include <stdint.h>
#include <string.h>

/* Rays are traced and shaded in batches of at most this many: one 16 × 16 tile. */
enum { BATCH = 256 };

/* Compiles a static function once for each instruction set and picks one at load time. OpenMP
 * moves the body of a parallel region out of its function, so call such a function from the
 * region and keep only `omp simd` inside it. */
#if defined(__x86_64__) && !defined(REFCAST_ISA)
#define SIMD_CLONES __attribute__((target_clones("avx2", "default")))
/* For loops of 16 floats that are long enough to repay AVX-512. */
#define SIMD_WIDE_CLONES __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define SIMD_CLONES
#define SIMD_WIDE_CLONES
#endif

/* For the helpers of a SIMD_CLONES function, which otherwise stay at the lowest instruction set. */
#define SIMD_INLINE static inline __attribute__((always_inline))

/* Given a NaN, both return `b`. */
SIMD_INLINE float float_min(float a, float b)
{
    return a < b ? a : b;
}

SIMD_INLINE float float_max(float a, float b)
{
    return a > b ? a : b;
}

/* Integers in the order of the floats. Compilers vectorise a least or greatest of those alone. */
SIMD_INLINE int32_t float_rank(float value)
{
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ (-(bits < 0) & INT32_MAX);
}

SIMD_INLINE float float_of_rank(int32_t rank)
{
    const int32_t bits = rank < 0 ? rank ^ INT32_MAX : rank;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* glibc's libmvec has vector forms of these, but math.h declares them only under -ffast-math.
 * They are within 4 ulp of the scalar forms, which a loop's remainder uses: a result's last bits
 * may depend on its place in the batch, so batches must not depend on threads or regions. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#if __GLIBC_PREREQ(2, 35)
#define SIMD_FUNCTION __attribute__((simd("notinbranch")))
SIMD_FUNCTION double exp(double);
SIMD_FUNCTION double expm1(double);
SIMD_FUNCTION double log(double);
SIMD_FUNCTION double log1p(double);
SIMD_FUNCTION double pow(double, double);
SIMD_FUNCTION double acos(double);
SIMD_FUNCTION double atan2(double, double);
#endif
#endif

#endif
