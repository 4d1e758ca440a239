// What the ring filters share. They take one sinogram, [view][column], at a time.

#define SINOGRAM_PARAMETERS global float *sinograms, int slice, int views, int columns
#define SINOGRAM (sinograms + (long)slice * views * columns)

// Extends 0 1 2 as ... 1 0 0 1 2 2 1 ...
int mirrored(int index, int count) {
  while (index < 0 || index >= count) index = index < 0 ? -1 - index : 2 * count - 1 - index;
  return index;
}
