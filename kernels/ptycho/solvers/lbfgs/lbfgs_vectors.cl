// The optimiser's vectors. They lie in one buffer, `length` Lanes apart, and are known by their
// number. A group takes one stretch of all of them. On CPUs GROUP_SIZE is 1.

#if GROUP_SIZE == 1
typedef float16 Lanes;
#define HALVED(lanes) ((lanes).lo + (lanes).hi)
#define FOUR_SUMS(lanes) HALVED(HALVED(lanes))
#else
typedef float4 Lanes;
#define FOUR_SUMS(lanes) (lanes)
#endif

#define VECTOR_KERNEL kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
#define AT(number) vectors[(long)(number)*length + i]
#define FOR_OWN_STRETCH(i)                                          \
  for (int i = get_group_id(0) * stretch + get_local_id(0),         \
           end = min((int)(get_group_id(0) + 1) * stretch, length); \
       i < end; i += GROUP_SIZE)

// Rusticl 22 crashes if an argument's array has a varying index, but not if a real copy's has.
#ifdef FOR_RUSTICL
#define POINT_AT(Type, name, argument) volatile Type copy = argument, *name = &copy
#else
#define POINT_AT(Type, name, argument) const Type* name = &argument
#endif

typedef struct {
  int count;
  int vectors[MOST_TERMS];
  float factors[MOST_TERMS];
} Terms;

typedef struct {
  int count;
  int vectors[2 * MOST_TERMS];
} Pairs;

// target = the sum of the terms, times the vector `scales` unless that is negative.
VECTOR_KERNEL combine(global Lanes* vectors, int length, int stretch, Terms given, int scales,
                      int target) {
  POINT_AT(Terms, terms, given);
  FOR_OWN_STRETCH(i) {
    Lanes sum = 0;
#pragma unroll 4
    for (int term = 0; term < terms->count; ++term)
      sum += terms->factors[term] * AT(terms->vectors[term]);
    AT(target) = scales < 0 ? sum : sum * AT(scales);
  }
}

// This group's part of each pair's dot product, weighted unless `weights` is negative.
VECTOR_KERNEL multiply(global const Lanes* vectors, int length, int stretch, Pairs given,
                       int weights, global float* parts) {
  POINT_AT(Pairs, pairs, given);
  local float room[MOST_TERMS * (GROUP_SIZE + 1)];
  const int item = get_local_id(0);
  for (int pair = 0; pair < pairs->count; ++pair) {
    Lanes sum = 0;
    FOR_OWN_STRETCH(i) {
      const Lanes product = AT(pairs->vectors[2 * pair]) * AT(pairs->vectors[2 * pair + 1]);
      sum += weights < 0 ? product : product * AT(weights);
    }
    room[pair * (GROUP_SIZE + 1) + item] = dot(FOUR_SUMS(sum), (float4)(1));
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int pair = item; pair < pairs->count; pair += GROUP_SIZE) {
    float sum = 0;
    for (int other = 0; other < GROUP_SIZE; ++other) sum += room[pair * (GROUP_SIZE + 1) + other];
    parts[get_group_id(0) * pairs->count + pair] = sum;
  }
}

// Adds the gradient of the penalty that gradient_engine.hpp describes, and gives this group's part
// of it. Here `length` is a slice's pixels, and the vectors lie `gradient` apart.
VECTOR_KERNEL smooth_depth(global float2* values, int length, int stretch, int first, int slices,
                           float weight, int gradient, int ownership, global float* parts) {
  local float room[GROUP_SIZE];
  float sum = 0;
  FOR_OWN_STRETCH(i) {
    global float2* value = values + first + i;
    const float share = ownership < 0 ? 1 : value[(long)ownership * gradient].x;
    float2 before = 0;
    for (int slice = 0; slice < slices; ++slice, value += length) {
      const float2 own = *value, next = slice + 1 < slices ? value[length] : own;
      const float inverse = 1 / ((dot(own, own) + dot(next, next)) / 2 + LEAST_TRANSMISSION);
      const float2 rise = next - own;
      const float difference = dot(rise, rise) * inverse;
      value[gradient] += weight * (before - inverse * (rise + difference / 2 * own));
      before = inverse * (rise - difference / 2 * next);
      sum += share * difference;
    }
  }
  room[get_local_id(0)] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) > 0) return;
  for (int other = 1; other < GROUP_SIZE; ++other) sum += room[other];
  parts[get_group_id(0)] = weight / 2 * sum;
}

// The kernels below take the elements one by one, from where their vector starts.

kernel void limit_moduli(global float2* values, int first, int count, float lowest, float highest) {
  if (get_global_id(0) >= count) return;
  global float2* value = values + first + get_global_id(0);
  const float modulus = length(*value), allowed = clamp(modulus, lowest, highest);
  if (allowed != modulus) *value = modulus > 0 ? *value * (allowed / modulus) : (float2)(lowest, 0);
}

// Drops the part of the gradient that would push a modulus through the limit that it has reached.
kernel void slide_along_limits(global float2* values, int first, int count, float lowest,
                               float highest, int gradient) {
  if (get_global_id(0) >= count) return;
  global float2* value = values + first + get_global_id(0);
  const float modulus = length(*value), inwards = dot(*value, value[gradient]);
  if (inwards > 0 ? modulus < 1.00001f * lowest : modulus > 0.99999f * highest)
    value[gradient] -= *value * (inwards / (modulus * modulus));
}

// The elements that other ranks add to, out of the vector or back.
kernel void move_shared(global float2* values, int first, global const int* elements, int count,
                        global float2* packed, int back) {
  const int i = get_global_id(0);
  if (i >= count) return;
  if (back) values[first + elements[i]] = packed[i];
  if (!back) packed[i] = values[first + elements[i]];
}
