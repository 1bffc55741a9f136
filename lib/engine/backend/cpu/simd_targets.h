#pragma once

// Highway includes a file of kernels again for each instruction set. The sets below are left out,
// because they would add build time and no speed.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2)
