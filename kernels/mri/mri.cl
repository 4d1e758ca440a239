// Between an image and a batch of `count` coils, which are those from `first` on in `maps` and
// `kspace`.

#define FIND_ELEMENT(length)      \
  const int i = get_global_id(0); \
  if (i >= length) return

// `weights` may be null.
kernel void weigh_samples(global const Pair* kspace, global const float* weights, float scale,
                          global Pair* values, int samples, int first, int count) {
  FIND_ELEMENT(samples);
  const float factor = weights ? scale * weights[i] : scale;
  for (long coil = 0; coil < count; ++coil)
    values[coil * samples + i] = factor * kspace[(first + coil) * samples + i];
}

kernel void view_by_coils(global const Pair* image, global const Pair* maps, float scale,
                          global Pair* views, int pixels, int first, int count) {
  FIND_ELEMENT(pixels);
  for (long coil = 0; coil < count; ++coil)
    views[coil * pixels + i] = pair_times(scale * image[i], maps[(first + coil) * pixels + i]);
}

// Later batches add to the first.
kernel void combine_coils(global const Pair* views, global const Pair* maps, global Pair* image,
                          int pixels, int first, int count) {
  FIND_ELEMENT(pixels);
  Pair sum = first > 0 ? image[i] : 0;
  for (long coil = 0; coil < count; ++coil)
    sum += pair_times(views[coil * pixels + i], maps[(first + coil) * pixels + i] * (Pair)(1, -1));
  image[i] = sum;
}

// `powers` are the maps combined with themselves.
kernel void normalise_maps(global Pair* maps, global const Pair* powers, int pixels, int count) {
  FIND_ELEMENT(pixels);
  const float factor = powers[i].x > 0 ? rsqrt(powers[i].x) : 0;
  for (long coil = 0; coil < count; ++coil) maps[coil * pixels + i] *= factor;
}
