// Raising errors inside the library.
#ifndef KAIROS_FAULT_HPP
#define KAIROS_FAULT_HPP

#include <cstdint>
#include <cstring>
#include <limits>
#include <locale>
#include <sstream>
#include <utility>
#include <vector>

#include "Kairos_Error.hpp"

namespace Kairos::Details {

template <class... Parts>
std::string text(const Parts &...parts) {
  std::ostringstream stream;
  stream.exceptions(std::ios::badbit);  // or a lack of memory would just cut the text short
  stream.imbue(std::locale::classic());
  (stream << ... << parts);
  return stream.str();
}

template <class... Parts>
[[noreturn]] void fail(kairos_status status, const Parts &...parts) {
  throw Error(status, text(parts...));
}

/// An argument error unless `condition` holds.
template <class... Parts>
void require(bool condition, const Parts &...parts) {
  if (!condition) fail(KAIROS_ERROR_ARGUMENT, parts...);
}

/// Of a caller's array.
template <class T>
std::vector<T> copyOf(const T *array, int64_t count, const char *name) {
  require(array || count == 0, name, " is NULL");
  return {array, array + count};
}

/// Rows, entries of a halo and the like are counted in Tpetra's local ordinals.
inline void requireLocalCount(int64_t count, const char *what) {
  require(count >= 0, "the number of ", what, " is ", count, "; it cannot be negative");
  require(count < std::numeric_limits<int32_t>::max(), "one rank has ", count, " ", what,
          ", more than Tpetra's local ordinals can count; use more ranks");
}

/// Bad data, with a place in line: of several ranks' faults the first is reported, so that the message does not depend
/// on the partition.
class Fault : public Error {
 public:
  using Order = std::pair<double, int64_t>;
  Fault(Order order, const std::string &message, std::optional<int64_t> observation = std::nullopt)
      : Error(KAIROS_ERROR_DATA, message, observation), order_(order) {}
  Order order() const { return order_; }

 private:
  Order order_;
};

template <class... Parts>
[[noreturn]] void failEntry(const char *noun, int64_t id, const Parts &...parts) {
  throw Fault({0, id}, text(noun, " ", id, ": ", parts...));
}

/// `order` ends in the observation's ID.
template <class... Parts>
[[noreturn]] void failObservation(Fault::Order order, const Parts &...parts) {
  throw Fault(order, text("observation ", order.second, ": ", parts...), order.second);
}

/// Messages are cut to this many bytes where they must be kept without allocating.
constexpr size_t messageLimit = 4096;

struct Cause {
  kairos_status status;
  const char *message;
  std::optional<int64_t> observation = std::nullopt;
};

/// The exception being handled, whatever its type. The message lasts as long as the handler.
inline Cause currentCause() noexcept {
  const Cause memory{KAIROS_ERROR_MEMORY, "too little host memory"};
  try {
    throw;
  } catch (const Error &error) {
    return {error.status(), error.what(), error.observation()};
  } catch (const std::bad_alloc &) {
    return memory;
  } catch (const std::length_error &) {
    return memory;
  } catch (const std::exception &error) {
    const bool fromKokkos = std::strstr(error.what(), "failed to allocate");  // it has no exception type for that
    return {fromKokkos ? KAIROS_ERROR_MEMORY : KAIROS_ERROR_INTERNAL, error.what()};
  } catch (...) {
    return {KAIROS_ERROR_INTERNAL, "an exception of unknown type"};
  }
}

}  // namespace Kairos::Details

#endif
