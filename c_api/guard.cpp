#include "guard.hpp"

#include <cstdio>

#include "kairos.h"

namespace {
thread_local char lastError[Kairos::Details::messageLimit];
}

namespace Kairos::Details {

kairos_status recordError() noexcept {
  const Cause cause = currentCause();
  std::snprintf(lastError, sizeof lastError, "%s", cause.message);
  return cause.status;
}

std::unique_lock<std::recursive_mutex> takeTurn() noexcept {
  static std::recursive_mutex turn;
  return std::unique_lock(turn);
}

}  // namespace Kairos::Details

const char *kairos_last_error() { return lastError; }

#define KAIROS_TEXT(number) #number
#define KAIROS_DOTTED(major, minor, patch) KAIROS_TEXT(major) "." KAIROS_TEXT(minor) "." KAIROS_TEXT(patch)

const char *kairos_version() { return KAIROS_DOTTED(KAIROS_VERSION_MAJOR, KAIROS_VERSION_MINOR, KAIROS_VERSION_PATCH); }
