// Builds run on any x86-64, whose baseline lacks wide vectors and a fused multiply-add.
#pragma once

namespace beamcl {

#ifdef __x86_64__

template <class Work>
[[gnu::target("avx2,fma"), gnu::flatten]] void compiled_for_avx2(const Work& work) {
  work();
}

// Calls work(), with all that can be inlined into it compiled for AVX2 if this CPU has that.
template <class Work>
void with_avx2(const Work& work) {
  __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? compiled_for_avx2(work)
                                                                  : work();
}

#else

template <class Work>
void with_avx2(const Work& work) {
  work();
}

#endif

}  // namespace beamcl
