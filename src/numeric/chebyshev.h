#ifndef NUMERIC_CHEBYSHEV_H
#define NUMERIC_CHEBYSHEV_H

#include "numeric/simd.h"

/* Chebyshev's polynomials T_0(x) to T_(count − 1)(x), for a count of at least 2. */
SIMD_INLINE void chebyshev_values(double x, int count, double *values)
{
    values[0] = 1.0;
    values[1] = x;
    for (int k = 2; k < count; k++) {
        values[k] = 2.0 * x * values[k - 1] - values[k - 2];
    }
}

#endif
