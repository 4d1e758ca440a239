// Conjugate gradients for one system in each layer of groups. An inner product stays as one part
// for each group, and the kernels that need it add the parts up, so the host never waits.

#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void

#define FOR_OWN(i)                                                                  \
  const int share = (length + (int)get_num_groups(0) - 1) / (int)get_num_groups(0); \
  const int start = get_group_id(1) * length + get_group_id(0) * share;             \
  const int end = min(start + share, ((int)get_group_id(1) + 1) * length);          \
  for (int i = start + get_local_id(0); i < end; i += GROUP_SIZE)

INLINE float group_sum(float own, local float* shared) {
  const int item = get_local_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  shared[item] = own;
  for (int width = GROUP_SIZE / 2; width > 0; width /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < width) shared[item] += shared[item + width];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return shared[0];
}

INLINE float total_of(global const float* parts, local float* shared) {
  float own = 0;
  for (int i = get_local_id(0); i < get_num_groups(0); i += GROUP_SIZE)
    own += parts[get_group_id(1) * get_num_groups(0) + i];
  return group_sum(own, shared);
}

INLINE void store_part(float own, global float* parts, local float* shared) {
  const float part = group_sum(own, shared);
  if (get_local_id(0) == 0) parts[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = part;
}

GROUP_KERNEL inner_product(global const float* a, global const float* b, global float* parts,
                           int length) {
  local float shared[GROUP_SIZE];
  float own = 0;
  FOR_OWN(i) own += a[i] * b[i];
  store_part(own, parts, shared);
}

// x += alpha p and r -= alpha A p, with alpha = r.r / p.Ap. A system stands still once its
// residual is down to rounding, where further steps would only add noise.
GROUP_KERNEL advance(global float* x, global float* r, global const float* p,
                     global const float* ap, global const float* bb, global const float* rr,
                     global const float* pap, global float* next_rr, int length) {
  local float shared[GROUP_SIZE];
  const float residual = total_of(rr, shared);
  const float curvature = total_of(pap, shared);
  const float least = SOLVED * total_of(bb, shared);
  const float alpha = residual <= least || curvature <= 0 ? 0 : residual / curvature;
  float own = 0;
  FOR_OWN(i) {
    x[i] += alpha * p[i];
    r[i] -= alpha * ap[i];
    own += r[i] * r[i];
  }
  store_part(own, next_rr, shared);
}

// p = r + beta p, with beta the ratio of the new r.r to the old.
GROUP_KERNEL turn(global float* p, global const float* r, global const float* rr,
                  global const float* next_rr, int length) {
  local float shared[GROUP_SIZE];
  const float before = total_of(rr, shared);
  const float after = total_of(next_rr, shared);
  const float beta = after == before ? 0 : after / before;
  FOR_OWN(i) p[i] = r[i] + beta * p[i];
}
