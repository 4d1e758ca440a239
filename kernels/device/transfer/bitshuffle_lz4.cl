// Unpacks bitshuffle-LZ4 frames: a group for each block of BLOCK_BYTES. WORD is an unsigned type of
// a pixel's size. The host has checked the blocks' offsets; what is inside them may be anything.

// A length of 15 goes on in the next bytes, until one is not 255.
uint full_length(uint length, global const uchar* block, uint* at, uint size) {
  for (uint more = length == 15 ? 255 : 0; more == 255 && length <= BLOCK_BYTES; length += more) {
    if (*at == size) return BLOCK_BYTES + 1;
    more = block[(*at)++];
  }
  return length;
}

// Every work-item follows the sequences of literals and matches, and they share the copying.
// Returns whether the block fills exactly `capacity` bytes; a fault copies nothing and ends the
// loop.
bool expand_lz4(global const uchar* block, uint size, local uchar* bytes, uint capacity) {
  const uint item = get_local_id(0);
  const uint items = get_local_size(0);
  uint at = 0;
  uint filled = 0;
  bool is_sound = true;
  while (is_sound && at < size) {
    const uint token = block[at++];
    uint literals = full_length(token >> 4, block, &at, size);
    is_sound = literals <= size - at && literals <= capacity - filled;
    literals = is_sound ? literals : 0;
    for (uint i = item; i < literals; i += items) bytes[filled + i] = block[at + i];
    at += literals;
    filled += literals;

    uint distance = 1;
    uint length = 0;
    if (is_sound && at < size) {
      distance = size - at < 2 ? 0 : block[at] | block[at + 1] << 8;
      at = min(at + 2, size);
      length = 4 + full_length(token & 15, block, &at, size);
      // A block ends with literals.
      is_sound = distance > 0 && distance <= filled && length <= capacity - filled && at < size;
      length = is_sound ? length : 0;
      distance = max(distance, 1u);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // A match longer than its distance repeats, so byte i comes from i modulo the distance.
    const uint step = items % distance;
    uint from = item % distance;
    for (uint i = item; i < length; i += items) {
      bytes[filled + i] = bytes[filled - distance + from];
      from += from + step >= distance ? step - distance : step;
    }
    filled += length;
  }
  return is_sound && filled == capacity;
}

// `packed` starts with each frame's offsets: one for each block's length, and one for the tail.
// They are all 0 for a frame that could not be read. A corrupt frame gets a 1 in `status`.
kernel void unpack_blocks(global const uchar* packed, int pixels, global WORD* frames,
                          global int* status) {
  local uchar planes[BLOCK_BYTES];
  const uint item = get_local_id(0);
  const uint block = get_group_id(0);
  const uint blocks = get_num_groups(0);
  const size_t frame = get_group_id(1);
  global const uint* offsets = (global const uint*)packed + frame * (blocks + 1) + block;
  const uint start = offsets[0] + 4;
  const uint size = max(offsets[1], start) - start;
  const uint first = block * (BLOCK_BYTES / sizeof(WORD));
  const uint count = min((uint)(BLOCK_BYTES / sizeof(WORD)), pixels / 8 * 8 - first);

  const bool is_sound = expand_lz4(packed + start, size, planes, count * sizeof(WORD));
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!is_sound && item == 0) status[2 * frame + 1] = 1;

  // Plane b holds bit b of every pixel.
  global WORD* target = frames + frame * pixels + first;
  for (uint i = item; i < count; i += get_local_size(0)) {
    WORD pixel = 0;
#pragma unroll
    for (uint bit = 0; bit < 8 * sizeof(WORD); ++bit) {
      pixel |= (WORD)(planes[bit * (count / 8) + i / 8] >> i % 8 & 1) << bit;
    }
    target[i] = pixel;
  }

  const uint tail_bytes = is_sound && block == blocks - 1 ? pixels % 8 * sizeof(WORD) : 0;
  for (uint i = item; i < tail_bytes; i += get_local_size(0)) {
    ((global uchar*)(target + count))[i] = packed[offsets[1] + i];
  }
}
