/* Random numbers without a state. */
#ifndef KAIROS_RANDOM_H
#define KAIROS_RANDOM_H

#include <stdint.h>

/* Random bits that depend only on the key, and so not on the ranks. This is the mixing step of SplitMix64. */
static inline uint64_t scramble(uint64_t key) {
  key = (key + 1) * 0x9E3779B97F4A7C15u;
  key = (key ^ key >> 30) * 0xBF58476D1CE4E5B9u;
  key = (key ^ key >> 27) * 0x94D049BB133111EBu;
  return key ^ key >> 31;
}

#endif
