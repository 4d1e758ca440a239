// Copies numbers into another type. FROM and TO are real types, and a number has FROM_PARTS or
// TO_PARTS of them: 1, or 2 if it is complex.
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// One item for each number of the target. The source, from row `first_row` on, is a matrix of
// (rows, columns), which is transposed if asked.
kernel void convert_numbers(global const FROM* source, global TO* target, int first_row, int rows,
                            int columns, int transposes) {
  const size_t i = get_global_id(0);
  if (i >= (size_t)rows * columns) return;
  const size_t from =
      (size_t)first_row * columns + (transposes ? i % rows * columns + i / rows : i);
  for (int part = 0; part < TO_PARTS; ++part)
    target[TO_PARTS * i + part] = part < FROM_PARTS ? (TO)source[FROM_PARTS * from + part] : 0;
}
