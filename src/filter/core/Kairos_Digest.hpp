#ifndef KAIROS_DIGEST_HPP
#define KAIROS_DIGEST_HPP

#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

#include "core/inline.h"

namespace Kairos::Details {

/// Each bit of the result depends on all of the argument's.
KAIROS_INLINE uint64_t scrambled(uint64_t bits) {
  for (int round = 0; round < 3; round++) bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15U + 1;
  return bits ^ bits >> 31;
}

KAIROS_INLINE uint64_t digestWith(uint64_t digest, double value) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return scrambled(scrambled(digest) ^ bits);
}

/// Stands for a sequence of values, so that ranks can compare theirs in one number.
class Digest {
 public:
  template <class... Values>
  static Digest of(const Values &...values) {
    Digest digest;
    (digest.add(values), ...);
    return digest;
  }

  template <class Value>
  void add(const Value &value) {
    bits_ = scrambled(bits_ ^ std::hash<Value>()(value));
  }

  template <class Value>
  void add(const std::vector<Value> &values) {
    add(values.size());
    for (const Value &value : values) add(value);
  }

  /// Not negative.
  int64_t number() const { return int64_t(bits_ >> 1); }

 private:
  uint64_t bits_ = 1;
};

}  // namespace Kairos::Details

#endif
