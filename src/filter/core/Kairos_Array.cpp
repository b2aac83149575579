// Allocates and copies bytes: by Kokkos in Trilinos' space, and by CUDA on a card.
#include "core/Kairos_Array.hpp"

#include "core/Kairos_Threads.hpp"
#include "core/gpu.h"

namespace Kairos::Details {

std::shared_ptr<void> allocateBytes(const char *label, size_t bytes) {
  if (bytes == 0) return nullptr;
  if (onCard()) {
    void *memory = kairos_gpu_allocate(bytes);
    if (!memory) failToAllocate(label, double(bytes), false);
    return {memory, [card = currentCard()](void *allocated) {
              const CardScope scope(card);
              kairos_gpu_free(allocated);
            }};
  }

  using Bytes = Kokkos::View<char *, Device>;
  const auto view = std::make_shared<Bytes>(allocate<Bytes>(label, bytes));
  if (trilinosOnHost) kairos_ask_for_huge_pages(view->data(), bytes);
  return {view, view->data()};
}

void failToAllocate(const char *label, double bytes, bool onTheHost) {
  fail(KAIROS_ERROR_MEMORY, "too little ", onTheHost ? "host" : "device", " memory for ", label, " (", bytes / 1e6,
       " MB)");
}

void copyBytes(void *to, const void *from, size_t bytes, Direction direction) {
  if (bytes == 0) return;
  if (onCuda()) {
    const kairos_gpu_rows rows{to, from, bytes, 1, 0, 0};
    checkDevice(kairos_gpu_copy_rows(&rows, CallScope::threads()), "a copy");
    return;
  }

  const HostArray<char> hostTarget(static_cast<char *>(to), bytes);
  const HostArray<const char> hostSource(static_cast<const char *>(from), bytes);
  const Kokkos::View<char *, Device> deviceTarget(static_cast<char *>(to), bytes);
  const Kokkos::View<const char *, Device> deviceSource(static_cast<const char *>(from), bytes);
  switch (direction) {
    case Direction::ToHost: Kokkos::deep_copy(hostTarget, deviceSource); break;
    case Direction::ToDevice: Kokkos::deep_copy(deviceTarget, hostSource); break;
    case Direction::OnDevice: Kokkos::deep_copy(deviceTarget, deviceSource); break;
  }
}

}  // namespace Kairos::Details
