// Arrays and parallel loops in Trilinos' execution space. Kernels capture plain pointers and never Views, whose
// reference counts a Serial Kokkos does not guard against threads.
#ifndef KAIROS_KERNELS_HPP
#define KAIROS_KERNELS_HPP

#include <Kokkos_Core.hpp>
#include <Tpetra_Details_DefaultTypes.hpp>
#include <algorithm>
#include <vector>

#include "core/Kairos_Fault.hpp"
#include "core/Kairos_Threads.hpp"

namespace Kairos::Details {

using Space = Tpetra::Details::DefaultTypes::execution_space;
using Device = Kokkos::Device<Space, Space::memory_space>;
constexpr bool onHost = std::is_same_v<Space::memory_space, Kokkos::HostSpace>;
#ifdef KOKKOS_ENABLE_CUDA
constexpr bool onCuda = std::is_same_v<Space, Kokkos::Cuda>;
#else
constexpr bool onCuda = false;
#endif

template <class T>
using Array = Kokkos::View<T *, Device>;
template <class T>
using HostArray = Kokkos::View<T *, Kokkos::HostSpace>;

/// Uninitialised, and aligned to 64 bytes.
template <class View>
View allocate(const char *label, size_t count) {
  try {
    if (count > (size_t(1) << 56)) throw std::bad_alloc();
    return View(Kokkos::view_alloc(std::string(label), Kokkos::WithoutInitializing), count);
  } catch (const std::exception &) {
    constexpr bool host = std::is_same_v<typename View::memory_space, Kokkos::HostSpace>;
    fail(KAIROS_ERROR_MEMORY, "too little ", host ? "host" : "device", " memory for ", label, " (",
         double(count) * sizeof(typename View::value_type) / 1e6, " MB)");
  }
}

/// Makes room for at least `count` elements; what the view held may be lost.
template <class View>
auto *reserve(View &view, const char *label, size_t count) {
  if (view.size() < count) {
    view = View();
    view = allocate<View>(label, count);
  }
  return view.data();
}

template <class T>
void copyToHost(T *host, const T *device, size_t count) {
  if (count > 0) Kokkos::deep_copy(HostArray<T>(host, count), Array<const T>(device, count));
}

template <class T>
void copyToDevice(T *device, const T *host, size_t count) {
  if (count > 0) Kokkos::deep_copy(Array<T>(device, count), HostArray<const T>(host, count));
}

template <class T>
void copyOnDevice(T *to, const T *from, size_t count) {
  if (count > 0) Kokkos::deep_copy(Array<T>(to, count), Array<const T>(from, count));
}

template <class T>
std::vector<T> download(const T *device, size_t count) {
  std::vector<T> host(count);
  copyToHost(host.data(), device, count);
  return host;
}

template <class T>
Array<T> upload(const char *label, const std::vector<T> &host) {
  auto device = allocate<Array<T>>(label, host.size());
  copyToDevice(device.data(), host.data(), host.size());
  return device;
}

/// The same memory where Trilinos runs on the host, and a copy otherwise.
template <class T>
Array<T> onDevice(const char *label, const HostArray<T> &host) {
  if constexpr (onHost) {
    return host;
  } else {
    auto device = allocate<Array<T>>(label, host.size());
    copyToDevice(device.data(), host.data(), host.size());
    return device;
  }
}

/// onThreads, shown to Kokkos' profiling tools as a kernel.
template <class Work>
void hostKernel(const char *label, int64_t count, int64_t grain, const Work &work) {
  uint64_t kernel = 0;
  const bool profiled = Kokkos::Profiling::profileLibraryLoaded();
  if (profiled) Kokkos::Profiling::beginParallelFor(label, 0, &kernel);
  onThreads(count, grain, std::cref(work));
  if (profiled) Kokkos::Profiling::endParallelFor(kernel);
}

constexpr int64_t loopGrain = 512;
using Range = Kokkos::RangePolicy<Space, Kokkos::IndexType<int64_t>>;

/// A host thread takes `grain` indices at a time.
template <class Body>
void forEach(const char *label, int64_t count, const Body &body, int64_t grain = loopGrain) {
  if constexpr (onHost) {
    hostKernel(label, count, grain, [&](int, int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; i++) body(i);
    });
  } else {
    Kokkos::parallel_for(label, Range(0, count), body);
  }
}

/// Not a lambda: nvcc keeps part of a device lambda per file, which breaks one that several files instantiate.
template <class T>
struct Fill {
  T *data;
  T value;
  KOKKOS_INLINE_FUNCTION void operator()(int64_t i) const { data[i] = value; }
};

template <class T>
void fill(const char *label, T *data, int64_t count, T value) {
  forEach(label, count, Fill<T>{data, value});
}

template <class Reducer, class Term>
struct Reduction {
  using value_type = typename Reducer::value_type;
  Term term;
  KOKKOS_INLINE_FUNCTION void operator()(int64_t i, value_type &result) const {
    const value_type value = term(i);
    Reducer(result).join(result, value);
  }
};

/// Joins term(i) with Kokkos::Sum, Min or Max. The order is not fixed, so sum only integers where bits matter.
template <class Reducer, class Term>
typename Reducer::value_type reduce(const char *label, int64_t count, const Term &term) {
  using Value = typename Reducer::value_type;
  const Reduction<Reducer, Term> reduction{term};
  Value result{};
  const Reducer reducer(result);
  reducer.init(result);
  if constexpr (onHost) {
    std::vector<Value> partials(CallScope::threads(), result);
    hostKernel(label, count, loopGrain, [&](int thread, int64_t begin, int64_t end) {
      Value partial = partials[thread];
      for (int64_t i = begin; i < end; i++) reduction(i, partial);
      partials[thread] = partial;
    });
    for (const Value &partial : partials) reducer.join(result, partial);
  } else if (count > 0) {
    Kokkos::parallel_reduce(label, Range(0, count), reduction, reducer);
  }
  return result;
}

/// How many indices satisfy `test`, which may also do other work.
template <class Test>
int64_t countIf(const char *label, int64_t count, const Test &test) {
  return reduce<Kokkos::Sum<int64_t>>(label, count, test);
}

}  // namespace Kairos::Details

#endif
