// Shrink-wrap, with one start in each layer of groups.

#define FIND_PIXEL                \
  const int i = get_global_id(0); \
  if (i >= pixels) return;        \
  const long first = (long)get_global_id(1) * pixels

// A periodic Gaussian along one axis, not normalised. `decay` is exp(-1 / (2 sigma^2)).
kernel void blur_axis(global const float* source, global float* target, int pixels, int length,
                      int step, int radius, float decay) {
  FIND_PIXEL;
  const int place = (uint)i / step % length;
  global const float* line = source + first + i - place * step;
  float sum = line[place * step];
  float weight = 1;
  float ratio = decay;
  for (int offset = 1; offset <= radius; ++offset) {
    weight *= ratio;
    ratio *= decay * decay;
    const int before = place - offset + (place < offset ? length : 0);
    const int after = place + offset - (place + offset >= length ? length : 0);
    sum += weight * (line[before * step] + line[after * step]);
  }
  target[first + i] = sum;
}

kernel void cut_support(global const float* blurred, global const float* peaks, float threshold,
                        global uchar* supports, int pixels) {
  FIND_PIXEL;
  supports[first + i] = blurred[first + i] >= threshold * peaks[get_global_id(1)];
}
