#ifndef KAIROS_ERROR_HPP
#define KAIROS_ERROR_HPP

#include <stdexcept>
#include <string>

#include "kairos_enums.h"

namespace Kairos {

/// The one exception that Kairos throws. A collective call throws the same one on every rank.
class KAIROS_EXPORT Error : public std::runtime_error {
 public:
  Error(kairos_status status, const std::string &message) : std::runtime_error(message), status_(status) {}
  kairos_status status() const noexcept { return status_; }

 private:
  kairos_status status_;
};

}  // namespace Kairos

#endif
