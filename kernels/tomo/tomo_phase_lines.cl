// The ends of three LineTransforms that divide the spectra of images, in place, by
// down[ky] + across[kx]; where that is 0 they drop the term. Two images share each transform.
// Rows go forward, columns are filtered, and rows come back. Images are extended by their mirror
// image with MIRROR, else by their last values.

#define LINE_PARAMETERS                                                 \
  global float *images, global Pair *spectra, global const float *down, \
      global const float *across, int count, int rows, int columns, int width, float scale
#define LINE_ARGUMENTS images, spectra, down, across, count, rows, columns, width, scale
#define LOADS_REPEAT_ELEMENTS

INLINE int extended(int i, int size) {
  if (i < size) return i;
  return MIRROR ? LENGTH - 1 - i : 2 * i < size + LENGTH ? size - 1 : 0;
}

#if FILTER

typedef struct {
  global Pair* column;
  global const float* down;
  float across, scale;
  int rows, width;
} Ends;

INLINE Ends find_ends(int line, LINE_PARAMETERS) {
  const Ends ends = {spectra + (long)(line / width) * rows * width + line % width,
                     down,
                     across[line % width],
                     scale,
                     rows,
                     width};
  return ends;
}

INLINE Pair load(Ends ends, int i) {
  return ends.column[extended(i, ends.rows) * ends.width];
}

INLINE Pair filter(Ends ends, int k, Pair value) {
  const float divisor = ends.down[k] + ends.across;
  return value * (divisor == 0 ? 0 : ends.scale / divisor);
}

INLINE void store(Ends ends, int i, Pair value) {
  if (i < ends.rows) ends.column[i * ends.width] = value;
}

#else

typedef struct {
  global float *real, *imaginary;
  global Pair* spectrum;
  bool has_imaginary;
  int columns;
} Ends;

INLINE Ends find_ends(int line, LINE_PARAMETERS) {
  const int image = line / rows * 2;
  global float* real = images + ((long)image * rows + line % rows) * columns;
  const Ends ends = {real, real + rows * columns, spectra + (long)line * LENGTH, image + 1 < count,
                     columns};
  return ends;
}

INLINE Pair load(Ends ends, int i) {
  if (INVERSE) return ends.spectrum[i];
  const int at = extended(i, ends.columns);
  return (Pair)(ends.real[at], ends.has_imaginary ? ends.imaginary[at] : 0);
}

INLINE void store(Ends ends, int i, Pair value) {
  if (!INVERSE) ends.spectrum[i] = value;
  if (INVERSE && i < ends.columns) ends.real[i] = value.x;
  if (INVERSE && i < ends.columns && ends.has_imaginary) ends.imaginary[i] = value.y;
}

#endif
