// Products with the matrix of a DFT, whose entries are made as they are needed. Needs complex.cl.
// Entry (k, n) is exp(n (growth[k] + 2 pi i turns[k])).

// sums (outer, results, inner) += scale matrix x values (outer, length, inner), whose first n is
// `first`. A group takes GROUP_SIZE lines and ROWS results, and shares the entries.
kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void multiply_lines(
    global const Pair* values, int lines, int length, int inner, int first,
    global const ulong* turns, global const Scalar* growth, int results, int first_result,
    int divisor, global Pair* sums) {
  local Pair entries[GROUP_SIZE][ROWS];
  const int item = get_local_id(0), top = first_result + get_group_id(1) * ROWS;
  const int line = min((int)get_global_id(0), lines - 1);
  values += line / inner * inner * length + line % inner;
  Pair totals[ROWS];
  for (int k = 0; k < ROWS; ++k) totals[k] = 0;
  for (int start = 0; start < length; start += GROUP_SIZE) {
    const int n = first + min(start + item, length - 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < ROWS; ++k) {
      const int row = min(top + k, results - 1);
      entries[item][k] = exp(growth[row] * n) * unit_phasor(turns[row] * n);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    // Short sums round less.
    Pair parts[ROWS];
    for (int k = 0; k < ROWS; ++k) parts[k] = 0;
    for (int i = 0; i < min(GROUP_SIZE, length - start); ++i) {
      const Pair value = values[(start + i) * inner];
#pragma unroll
      for (int k = 0; k < ROWS; ++k) parts[k] += pair_times(entries[i][k], value);
    }
    for (int k = 0; k < ROWS; ++k) totals[k] += parts[k];
  }
  if (get_global_id(0) >= lines) return;
  sums += line / inner * inner * results + line % inner;
  for (int k = 0; k < ROWS; ++k) {
    if (top + k < results) sums[(top + k) * inner] += totals[k] / divisor;
  }
}

// The phase adjustment: sums (results, inner) += the matrix's columns from `first` on, each times
// the spectrum of its class of rows, (period, inner), repeated. Result 0 is row `shift` of those.
kernel void adjust_phases(global const Pair* spectra, int classes, int period, int inner, int first,
                          int shift, global const ulong* turns, int results, int divisor,
                          global Pair* sums) {
  const int i = get_global_id(0);
  if (i >= results * inner) return;
  const int k = i / inner;
  spectra += (shift + k) % period * inner + i % inner;
  Pair total = 0;
  for (int c = 0; c < classes; ++c)
    total += pair_times(unit_phasor(turns[k] * (first + c)), spectra[c * period * inner]);
  sums[i] += total / divisor;
}
