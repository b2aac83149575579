#ifndef KAIROS_MIRROR_HPP
#define KAIROS_MIRROR_HPP

#include "core/Kairos_Kernels.hpp"
#include "kairos_enums.h"

namespace Kairos::Details {

inline size_t elementBytes(kairos_element element) { return element == KAIROS_FLOAT ? sizeof(float) : sizeof(double); }

/// Copies of those of the caller's arrays that Trilinos' execution space cannot reach: host arrays with a device
/// Trilinos, and device arrays with a host one. Arrays that interleave share one copy.
class Mirror {
 public:
  struct Span {
    const void *start;
    size_t bytes;
  };

  Mirror() = default;
  explicit Mirror(std::vector<Span> spans);

  /// Where kernels find what is at `pointer`.
  void *operator()(const void *pointer) const;
  void copyBack() const;

 private:
  struct Copy {
    char *original;
    Array<char> bytes;
  };
  std::vector<Copy> copies_;
};

}  // namespace Kairos::Details

#endif
