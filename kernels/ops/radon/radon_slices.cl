// Two real slices as one complex image. There are `count` slices, from `first` on.

kernel void pack_slices(global float2* images, global const float* slices, int pixels, int first,
                        int count) {
  const int pixel = get_global_id(0);
  const int pair = get_global_id(1);
  if (pixel >= pixels) return;
  global const float* real = slices + (long)(first + 2 * pair) * pixels + pixel;
  images[(long)pair * pixels + pixel] = (float2)(*real, 2 * pair + 1 < count ? real[pixels] : 0);
}

kernel void unpack_slices(global const float2* images, global float* slices, int pixels, int first,
                          int count) {
  const int pixel = get_global_id(0);
  const int pair = get_global_id(1);
  if (pixel >= pixels) return;
  global float* real = slices + (long)(first + 2 * pair) * pixels + pixel;
  const float2 value = images[(long)pair * pixels + pixel];
  *real = value.x;
  if (2 * pair + 1 < count) real[pixels] = value.y;
}
