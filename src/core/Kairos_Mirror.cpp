#include "core/Kairos_Mirror.hpp"

#include "solver/gpu.h"

namespace Kairos::Details {
namespace {

bool isReachable(const void *pointer) {
  const int holder = kairos_gpu_holding(pointer);
  if (onHost || holder < 0) return onHost == (holder < 0);
  const int current = kairos_gpu_select(holder);
  kairos_gpu_select(current);
  return holder == current;
}

void copyAcross(void *to, const void *from, size_t bytes) {
  if (const char *cause = kairos_gpu_copy(to, from, bytes)) fail(KAIROS_ERROR_DEVICE, "copying an array: ", cause);
}

uintptr_t address(const void *pointer) { return reinterpret_cast<uintptr_t>(pointer); }

}  // namespace

Mirror::Mirror(std::vector<Span> spans) {
  const auto needless = [](const Span &span) { return span.bytes == 0 || isReachable(span.start); };
  spans.erase(std::remove_if(spans.begin(), spans.end(), needless), spans.end());
  std::sort(spans.begin(), spans.end(),
            [](const Span &a, const Span &b) { return address(a.start) < address(b.start); });
  for (size_t first = 0, next = 0; first < spans.size(); first = next) {
    const uintptr_t start = address(spans[first].start);
    uintptr_t end = start + 1;
    for (; next < spans.size() && address(spans[next].start) < end; next++) {
      end = std::max(end, address(spans[next].start) + spans[next].bytes);
    }
    const Copy copy{static_cast<char *>(const_cast<void *>(spans[first].start)),
                    allocate<Array<char>>("Kairos::Mirror::array", end - start)};
    if (onHost) {
      copyAcross(copy.bytes.data(), copy.original, copy.bytes.size());
    } else {
      copyToDevice(copy.bytes.data(), copy.original, copy.bytes.size());
    }
    copies_.push_back(copy);
  }
}

void *Mirror::operator()(const void *pointer) const {
  for (const Copy &copy : copies_) {
    const uintptr_t offset = address(pointer) - address(copy.original);
    if (offset < copy.bytes.size()) return copy.bytes.data() + offset;
  }
  return const_cast<void *>(pointer);
}

void Mirror::copyBack() const {
  if (!onHost) Kokkos::fence();
  for (const Copy &copy : copies_) {
    if (onHost) {
      copyAcross(copy.original, copy.bytes.data(), copy.bytes.size());
    } else {
      copyToHost(copy.original, copy.bytes.data(), copy.bytes.size());
    }
  }
}

}  // namespace Kairos::Details
