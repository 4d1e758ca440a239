// What spreading and interpolation share. Needs complex.cl and the window's macros.
//
// The grid has SIZE_Z x SIZE_Y x SIZE_X cells, x fastest. Along each axis a point covers WIDTH
// cells from floor(t), where t is its position. Positions are fixed-point numbers modulo 256
// cells, so they are as fine on a large grid as on a small one.

#if DOUBLE
#define FIXED(lanes) ulong##lanes
#define SIGNED_FIXED long
#define FRACTION_BITS 56
#else
#define FIXED(lanes) uint##lanes
#define SIGNED_FIXED int
#define FRACTION_BITS 24
#endif
typedef FIXED() Fixed;
#define ONE_CELL ((Fixed)1 << FRACTION_BITS)

#define UNROLL(i, count) _Pragma("unroll") for (int i = 0; i < count; ++i)
#define GRID_PARAMETERS int size_x, int size_y, int size_z

// x, y and z.
INLINE FIXED(4) position_at(global const Fixed* positions, int index) {
#if AXES == 1
  return (FIXED(4))(positions[index], 0, 0, 0);
#elif AXES == 2
  return (FIXED(4))(((global const FIXED(2)*)positions)[index], 0, 0);
#else
  return ((global const FIXED(4)*)positions)[index];
#endif
}

// From a point to a cell, in half widths, given t minus the cell.
INLINE Scalar reach(Fixed ahead) {
  return (Scalar)(SIGNED_FIXED)ahead * ((Scalar)-2 / WIDTH / ONE_CELL) + ((Scalar)2 / WIDTH - 1);
}
#define CELL_REACH ((Scalar)2 / WIDTH)

// The window, which is 0 from a reach of 1 on.
#define DEFINE_WINDOW(name, Type)                   \
  INLINE Type name(Type reach) {                    \
    const Type u = max(1 - reach * reach, (Type)0); \
    Type root = WINDOW_ROOT(u);                     \
    UNROLL(i, SQUARINGS) root *= root;              \
    return root * u;                                \
  }
DEFINE_WINDOW(window, Scalar)
DEFINE_WINDOW(windows, VECTOR(8))
