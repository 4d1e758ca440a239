// The two ends of each NUFFT of the fast method. Needs fresnel_rays.cl and expansion.cl.

// A made-up ray at one node of the expansion. Its first amplitude makes its wave 1 at the middle
// pixel, where its phase advances by `steps` turns from pixel to pixel.
typedef struct {
  Ray ray;
  Stored steps[2];
} Node;

// Each ray's wave at the middle pixel, times its weight in this term; 0 outside [first, end).
kernel void weigh_rays(global const Ray* rays, int count, int first, int end,
                       global const int* orders, global const Scalar* places, int term,
                       int component, global const Stored* x, int columns, global const Stored* z,
                       int rows, global Pair* values) {
  const int index = get_global_id(0);
  if (index >= count) return;
  const Ray ray = rays[index];
  const Wide u = wide_sum(slope_squared(&ray, widen(x[columns / 2]), ray.x),
                          slope_squared(&ray, widen(z[rows / 2]), ray.z));
  global const RayScalar* amplitude = rays[index].amplitude[component];
  const Complex value = times(wave_at(&ray, u), make_complex(amplitude[0], amplitude[1]));
  const bool counts = index >= first && index < end;
  values[index] = counts ? to_pair(value) * term_weight(orders, places, count, index, term) : 0;
}

// The modes are plane waves. The node's wave, less its own plane wave, gives them their curvature.
kernel void add_term(global const Pair* modes, global const Node* nodes, int term, int component,
                     global const Stored* x, int columns, global const Stored* z, int rows,
                     global Stored* totals) {
  const int pixel = get_global_id(0);
  if (pixel >= rows * columns) return;
  const int column = pixel % columns, row = pixel / columns;
  const Node node = nodes[term];
  const Wide u = wide_sum(slope_squared(&node.ray, widen(x[column]), node.ray.x),
                          slope_squared(&node.ray, widen(z[row]), node.ray.z));
  const Wide plane = wide_sum(wide_product(widen(node.steps[0]), exactly(column - columns / 2)),
                              wide_product(widen(node.steps[1]), exactly(row - rows / 2)));
  const Complex wave =
      scaled(phasor(wide_difference(turns_at(&node.ray, u), plane)), falloff(&node.ray, narrow(u)));
  const Complex value = times(times(wave, amplitude_of(&node.ray, 0)), from_pair(modes[pixel]));
  totals += 6 * (size_t)pixel + 2 * component;
  totals[0] = stored_plus(totals[0], value.re);
  totals[1] = stored_plus(totals[1], value.im);
}
