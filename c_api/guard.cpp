#include "guard.hpp"

#include <cstdio>

#include "kairos.h"

namespace {
thread_local char lastError[4096];
}

namespace Kairos::Details {

kairos_status recordError() noexcept {
  try {
    const Error error = currentError();
    std::snprintf(lastError, sizeof lastError, "%s", error.what());
    return error.status();
  } catch (...) {
    std::snprintf(lastError, sizeof lastError, "too little host memory");
    return KAIROS_ERROR_MEMORY;
  }
}

bool mpiIsRunning() {
  int started = 0, ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started && !ended;
}

}  // namespace Kairos::Details

const char *kairos_last_error() { return lastError; }

#define KAIROS_TEXT(number) #number
#define KAIROS_DOTTED(major, minor, patch) KAIROS_TEXT(major) "." KAIROS_TEXT(minor) "." KAIROS_TEXT(patch)

const char *kairos_version() { return KAIROS_DOTTED(KAIROS_VERSION_MAJOR, KAIROS_VERSION_MINOR, KAIROS_VERSION_PATCH); }
