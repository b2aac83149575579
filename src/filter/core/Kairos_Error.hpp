#ifndef KAIROS_ERROR_HPP
#define KAIROS_ERROR_HPP

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include "kairos_enums.h"

namespace Kairos {

/// The one exception that Kairos throws. A collective call throws the same one on every rank.
class KAIROS_EXPORT Error : public std::runtime_error {
 public:
  Error(kairos_status status, const std::string &message, std::optional<int64_t> observation = std::nullopt)
      : std::runtime_error(message), status_(status), observation_(observation) {}
  kairos_status status() const noexcept { return status_; }
  /// The ID of the observation that is to blame, if one is.
  std::optional<int64_t> observation() const noexcept { return observation_; }

 private:
  kairos_status status_;
  std::optional<int64_t> observation_;
};

}  // namespace Kairos

#endif
