// Arrays in the memory that kernels currently run in, and copies between that memory and the host.
#ifndef KAIROS_ARRAY_HPP
#define KAIROS_ARRAY_HPP

#include <memory>
#include <vector>

#include "core/Kairos_Card.hpp"
#include "core/Kairos_Fault.hpp"
#include "core/huge_pages.h"

namespace Kairos::Details {

/// Uninitialised memory where kernels currently run, aligned to 64 bytes. It is null if `bytes` is 0.
std::shared_ptr<void> allocateBytes(const char *label, size_t bytes);
[[noreturn]] void failToAllocate(const char *label, double bytes, bool onTheHost);

enum class Direction { ToHost, ToDevice, OnDevice };
/// The device is where kernels currently run, which may be the host too.
void copyBytes(void *to, const void *from, size_t bytes, Direction direction);

/// Copies of an Array share its memory. It stays where it was allocated, until it is brought elsewhere.
template <class T>
class Array {
 public:
  using value_type = T;

  Array() = default;
  /// The elements are not initialised.
  Array(const char *label, size_t count)
      : memory_(allocateBytes(label, count * sizeof(T))),
        data_(static_cast<T *>(memory_.get())),
        size_(count),
        card_(currentCard()) {}

  /// Refers to memory in Trilinos' space, which another object owns.
  static Array borrowing(T *data, size_t count) {
    Array array;
    array.data_ = data;
    array.size_ = count;
    return array;
  }

  T *data() const { return data_; }
  size_t size() const { return size_; }
  int card() const { return card_; }

  /// Moves the elements to where kernels currently run, unless they are there. Other copies of the Array stay behind.
  void bringHere() {
    if (card_ == currentCard() || size_ == 0) return;
    Array here("Kairos::Array::moved", size_);
    const CardScope scope(onCard() ? currentCard() : card_);
    copyBytes(here.memory_.get(), data_, size_ * sizeof(T), Direction::OnDevice);
    *this = here;
  }

 private:
  std::shared_ptr<void> memory_;
  T *data_ = nullptr;
  size_t size_ = 0;
  int card_ = noCard;
};

template <class... Arrays>
void bringAllHere(Arrays &...arrays) {
  (arrays.bringHere(), ...);
}

template <class T>
using HostArray = Kokkos::View<T *, Kokkos::HostSpace>;

/// Makes an Array or a Kokkos::View, uninitialised and aligned to 64 bytes.
template <class Result>
Result allocate(const char *label, size_t count) {
  using Element = typename Result::value_type;
  constexpr size_t beyondAnyMemory = size_t(1) << 56;
  if constexpr (std::is_same_v<Result, Array<Element>>) {
    if (count > beyondAnyMemory) failToAllocate(label, double(count) * sizeof(Element), onHost());
    return Result(label, count);
  } else {
    try {
      if (count > beyondAnyMemory) throw std::bad_alloc();
      return Result(Kokkos::view_alloc(std::string(label), Kokkos::WithoutInitializing), count);
    } catch (const std::exception &) {
      failToAllocate(label, double(count) * sizeof(Element),
                     std::is_same_v<typename Result::memory_space, Kokkos::HostSpace>);
    }
  }
}

/// Makes room for at least `count` elements. What the array held may be lost.
template <class T>
T *reserve(Array<T> &array, const char *label, size_t count) {
  if (array.size() < count || array.card() != currentCard()) {
    // Allocating on a GPU takes milliseconds. An array that has had to grow is likely to grow again, with the number of
    // a cycle's observations, so it gets some room to spare.
    const size_t spare = array.size() > 0 && !onHost() ? count / 16 : 0;
    array = Array<T>();
    array = allocate<Array<T>>(label, count + spare);
  }
  return array.data();
}

template <class T>
T *reserve(HostArray<T> &array, const char *label, size_t count) {
  if (array.size() < count) {
    array = HostArray<T>();
    array = allocate<HostArray<T>>(label, count);
  }
  return array.data();
}

/// Makes a vector of zeros that may be large, such as one with an element for each point.
template <class T>
std::vector<T> largeVector(size_t count) {
  std::vector<T> vector;
  vector.reserve(count);
  kairos_ask_for_huge_pages(vector.data(), count * sizeof(T));
  vector.resize(count);
  return vector;
}

template <class T>
void copyToHost(T *host, const T *device, size_t count) {
  copyBytes(host, device, count * sizeof(T), Direction::ToHost);
}

template <class T>
void copyToDevice(T *device, const T *host, size_t count) {
  copyBytes(device, host, count * sizeof(T), Direction::ToDevice);
}

template <class T>
void copyOnDevice(T *to, const T *from, size_t count) {
  copyBytes(to, from, count * sizeof(T), Direction::OnDevice);
}

template <class T>
std::vector<T> download(const T *device, size_t count) {
  std::vector<T> host = largeVector<T>(count);
  copyToHost(host.data(), device, count);
  return host;
}

/// Gives the first `count` elements of an array, wherever it lies.
template <class T>
auto download(const Array<T> &array, size_t count) {
  const CardScope scope(array.card());
  return download(array.data(), count);
}

template <class T>
auto download(const Array<T> &array) {
  return download(array, array.size());
}

template <class T>
Array<T> upload(const char *label, const std::vector<T> &host) {
  auto device = allocate<Array<T>>(label, host.size());
  copyToDevice(device.data(), host.data(), host.size());
  return device;
}

}  // namespace Kairos::Details

#endif
