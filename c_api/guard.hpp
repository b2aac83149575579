#ifndef KAIROS_GUARD_HPP
#define KAIROS_GUARD_HPP

#include <Teuchos_ParameterList.hpp>
#include <mutex>
#include <set>

#include "core/Kairos_Fault.hpp"
#include "core/Kairos_Threads.hpp"

struct kairos_parameters {
  Teuchos::ParameterList list;
  mutable std::set<std::string> texts;  ///< those that calls have returned
};

namespace Kairos::Details {

/// Keeps the message of the exception being handled for kairos_last_error, and returns its status.
kairos_status recordError() noexcept;

/// Threads take turns in the library, since Teuchos' reference counts and timers are not guarded against them.
std::unique_lock<std::recursive_mutex> takeTurn() noexcept;

/// Runs a call of kairos.h, so that no exception and no floating-point trap escapes it.
template <class Work>
kairos_status guarded(const Work &work) noexcept {
  const auto turn = takeTurn();
  const CallScope scope(1);
  try {
    work();
    return KAIROS_OK;
  } catch (...) {
    return recordError();
  }
}

template <class Handle>
void destroy(Handle **handle) noexcept {
  const auto turn = takeTurn();
  if (handle) delete std::exchange(*handle, nullptr);
}

}  // namespace Kairos::Details

#endif
