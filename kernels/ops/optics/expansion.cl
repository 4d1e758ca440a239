// The weights of a ChebyshevExpansion. Needs complex.cl.

// `orders` lists the nodes along each axis, then 0; `places` is [axis][count], from -1 to 1. For
// node c of p, the weight along an axis is (1 + 2 sum over 0 < k < p of T_k(c) T_k(place)) / p.
INLINE Scalar term_weight(global const int* orders, global const Scalar* places, int count,
                          int index, int term) {
  Scalar weight = 1;
  for (int axis = 0; orders[axis] > 0; term /= orders[axis++]) {
    const int order = orders[axis];
    const Pair x = (Pair)(cospi((Scalar)(2 * (term % order) + 1) / (2 * order)),
                          places[(size_t)axis * count + index]);
    Pair before = 1, chebyshev = x;
    Scalar sum = 1;
    for (int k = 1; k < order; ++k) {
      sum += 2 * chebyshev.x * chebyshev.y;
      const Pair next = 2 * x * chebyshev - before;
      before = chebyshev;
      chebyshev = next;
    }
    weight *= sum / order;
  }
  return weight;
}
