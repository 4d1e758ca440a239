// Periodic backward differences of images with AXES axes, and their adjoint. `Value` is float or
// float2. Differences are [image][pixel][axis], the last axis first.

#define FIND_PIXEL                               \
  const uint index = get_global_id(0);           \
  if (index >= count) return;                    \
  const uint sizes[3] = {columns, rows, planes}; \
  uint step = 1

kernel void take_differences(global const Value* images, global Value* differences, int count,
                             int planes, int rows, int columns) {
  FIND_PIXEL;
  for (int axis = 0; axis < AXES; step *= sizes[axis++]) {
    const bool is_first = index / step % sizes[axis] == 0;
    const uint before = is_first ? index + (sizes[axis] - 1) * step : index - step;
    differences[index * AXES + axis] = images[index] - images[before];
  }
}

kernel void gather_differences(global const Value* differences, global Value* images, int count,
                               int planes, int rows, int columns) {
  FIND_PIXEL;
  Value sum = 0;
  for (int axis = 0; axis < AXES; step *= sizes[axis++]) {
    const bool is_last = index / step % sizes[axis] == sizes[axis] - 1;
    const uint next = is_last ? index - (sizes[axis] - 1) * step : index + step;
    sum += differences[index * AXES + axis] - differences[next * AXES + axis];
  }
  images[index] = sum;
}
