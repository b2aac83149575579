// A card is a CUDA device that a host Trilinos stages work to. `noCard` stands for Trilinos' own memory and execution
// space, which with a CUDA Trilinos are a GPU's too.
#ifndef KAIROS_CARD_HPP
#define KAIROS_CARD_HPP

#include <memory>

#include "core/Kairos_Kernels.hpp"
#include "core/gpu.h"

namespace Kairos::Details {

constexpr int noCard = -1;

/// Makes a card the current device while it lives.
class CardScope {
 public:
  explicit CardScope(int card) : previous_(card == noCard ? noCard : kairos_gpu_select(card)) {}
  ~CardScope() {
    if (previous_ != noCard) kairos_gpu_select(previous_);
  }
  CardScope(const CardScope &) = delete;
  CardScope &operator=(const CardScope &) = delete;

 private:
  int previous_;
};

/// Between a card and the host.
template <class T>
void copyWithCard(int card, T *to, const T *from, size_t count) {
  const CardScope scope(card);
  if (const char *cause = kairos_gpu_copy(to, from, count * sizeof(T)))
    fail(KAIROS_ERROR_DEVICE, "copying an array: ", cause);
}

template <class T>
std::vector<T> download(int card, const T *array, size_t count) {
  if (card == noCard) return download(array, count);
  std::vector<T> host(count);
  copyWithCard(card, host.data(), array, count);
  return host;
}

/// An array that only grows, on a card or in Trilinos' memory.
template <class T>
class Buffer {
 public:
  /// What it held may be lost.
  T *reserve(int card, const char *label, size_t count) {
    if (card != card_) *this = Buffer();
    card_ = card;
    if (card == noCard) return Details::reserve(array_, label, count);
    if (count <= capacity_) return data();
    const CardScope scope(card);
    memory_.reset();
    memory_.reset(kairos_gpu_allocate(count * sizeof(T)));
    capacity_ = memory_ ? count : 0;
    if (!memory_)
      fail(KAIROS_ERROR_MEMORY, "too little device memory for ", label, " (", count * sizeof(T) / 1e6, " MB)");
    return data();
  }

  T *data() const { return card_ == noCard ? array_.data() : static_cast<T *>(memory_.get()); }
  /// Without a card.
  const Array<T> &array() const { return array_; }

  T *fromHost(const T *host, size_t count) const {
    card_ == noCard ? copyToDevice(data(), host, count) : copyWithCard(card_, data(), host, count);
    return data();
  }

  /// An array in Trilinos' memory, within reach of the card. Without a card it is not copied, and needs no room here.
  const T *reach(const T *array, size_t count) const { return card_ == noCard ? array : fromHost(array, count); }
  /// Where kernels write what `deliver` then brings to an array in Trilinos' memory.
  T *standIn(T *array) const { return card_ == noCard ? array : data(); }
  void deliver(T *array, size_t count) const {
    if (card_ != noCard) copyWithCard(card_, array, data(), count);
  }

 private:
  int card_ = noCard;
  Array<T> array_;
  std::unique_ptr<void, void (*)(void *)> memory_{nullptr, kairos_gpu_free};
  size_t capacity_ = 0;
};

}  // namespace Kairos::Details

#endif
