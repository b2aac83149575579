#ifndef KAIROS_GUARD_HPP
#define KAIROS_GUARD_HPP

#include <Teuchos_ParameterList.hpp>
#include <optional>
#include <set>

#include "core/Kairos_Fault.hpp"
#include "core/Kairos_Fork.hpp"
#include "core/Kairos_Threads.hpp"
#include "core/Kairos_Turn.hpp"

struct kairos_parameters {
  Teuchos::ParameterList list;
  mutable std::set<std::string> texts;  ///< those that calls have returned
  /// The values of the key that was last asked for, so that a list is read in linear time. A change clears them.
  mutable std::optional<std::pair<std::string, std::vector<std::string>>> last{};
};

namespace Kairos::Details {

/// Keeps the message of the exception being handled for kairos_last_error, and returns its status.
kairos_status recordError() noexcept;

/// Runs a call of kairos.h, so that no exception and no floating-point trap escapes it.
template <class Work>
kairos_status guarded(const Work &work) noexcept {
  const Turn turn;
  const CallScope scope(1);
  try {
    requireUsableProcess();
    work();
    return KAIROS_OK;
  } catch (...) {
    return recordError();
  }
}

/// A forked child that cannot use Kairos leaves the memory to its end.
template <class Handle>
void destroy(Handle **handle) noexcept {
  if (!handle) return;
  const Turn turn;
  if (!obstacleAfterFork()) delete *handle;
  *handle = nullptr;
}

}  // namespace Kairos::Details

#endif
