// Group g reduces its part of values[first, first + count) into results[slot + g].
// Each further layer of groups takes the next `count` values, and the next results.
// On CPUs GROUP_SIZE is 1, which leaves a plain loop.

#define REDUCTION(name, combine, identity)                                                         \
  kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void name(                        \
      global const float* values, int first, int count, global float* results, int slot,           \
      int accumulate) {                                                                            \
    local float shared[GROUP_SIZE];                                                                \
    const int item = get_local_id(0);                                                              \
    const int part = (count + (int)get_num_groups(0) - 1) / (int)get_num_groups(0);                \
    const int start = (int)get_group_id(0) * part;                                                 \
    const int end = min(start + part, count);                                                      \
    values += (long)get_group_id(1) * count;                                                       \
    float mine = identity;                                                                         \
    for (int i = start + item; i < end; i += GROUP_SIZE) mine = combine(mine, values[first + i]);  \
    shared[item] = mine;                                                                           \
    for (int width = GROUP_SIZE / 2; width > 0; width /= 2) {                                      \
      barrier(CLK_LOCAL_MEM_FENCE);                                                                \
      if (item < width) shared[item] = combine(shared[item], shared[item + width]);                \
    }                                                                                              \
    global float* result = results + slot + get_group_id(1) * get_num_groups(0) + get_group_id(0); \
    if (item == 0) *result = accumulate ? combine(*result, shared[0]) : shared[0];                 \
  }

#define SUM(a, b) ((a) + (b))
#define LARGER(a, b) ((b) > (a) ? (b) : (a))

REDUCTION(reduce_sum, SUM, 0.0f)
REDUCTION(reduce_max, LARGER, -INFINITY)
