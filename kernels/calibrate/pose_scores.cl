// How well the rings of each pose run along the chords. pose_search.hpp has the formula.
//
// A pose is the sample's foot in the plane (x, y), and the beam's direction along the plane (z, w).
// The chords come as four arrays: their middles, and their directions. A work-item takes one pose,
// and eight chords at a time.
kernel void score_poses(global const float4* poses, global const float* heights, int count,
                        global const float8* chords, int eights, global float* scores) {
  const int i = get_global_id(0);
  if (i >= count) return;
  const float4 pose = poses[i];
  const float height = heights[i], beam_ahead = sqrt(1 - dot(pose.zw, pose.zw));
  float8 sum = 0;
  for (int k = 0; k < eights; ++k) {
    const float8 x = chords[k] - pose.x, y = chords[eights + k] - pose.y;
    const float8 squared = x * x + y * y + height * height;
    const float8 ahead = pose.z * x + pose.w * y + beam_ahead * height;
    // Outwards, across the rings.
    const float8 rise_x = ahead * x - squared * pose.z, rise_y = ahead * y - squared * pose.w;
    const float8 slant = rise_x * chords[2 * eights + k] + rise_y * chords[3 * eights + k];
    const float8 allowed = SLANT * SLANT * (rise_x * rise_x + rise_y * rise_y) + 1e-20f;
    sum += allowed / (allowed + slant * slant);
  }
  scores[i] = dot(sum.lo + sum.hi, (float4)(1)) / (8 * eights);
}
