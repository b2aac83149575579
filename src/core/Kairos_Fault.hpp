// Raising errors inside the library.
#ifndef KAIROS_FAULT_HPP
#define KAIROS_FAULT_HPP

#include <cstdint>
#include <limits>
#include <locale>
#include <sstream>
#include <utility>

#include "Kairos_Error.hpp"

namespace Kairos::Details {

template <class... Parts>
std::string text(const Parts &...parts) {
  std::ostringstream stream;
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
  Fault(Order order, const std::string &message) : Error(KAIROS_ERROR_DATA, message), order_(order) {}
  Order order() const { return order_; }

 private:
  Order order_;
};

template <class... Parts>
[[noreturn]] void failEntry(const char *noun, int64_t id, const Parts &...parts) {
  throw Fault({0, id}, text(noun, " ", id, ": ", parts...));
}

/// The exception being handled, whatever its type, as an Error.
inline Error currentError() {
  try {
    throw;
  } catch (const Error &error) {
    return error;
  } catch (const std::bad_alloc &) {
    return {KAIROS_ERROR_MEMORY, "too little host memory"};
  } catch (const std::length_error &) {
    return {KAIROS_ERROR_MEMORY, "too little host memory"};
  } catch (const std::exception &error) {
    return {KAIROS_ERROR_INTERNAL, error.what()};
  } catch (...) {
    return {KAIROS_ERROR_INTERNAL, "an exception of unknown type"};
  }
}

}  // namespace Kairos::Details

#endif
