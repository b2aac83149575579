#ifndef KAIROS_PARAMETERS_HPP
#define KAIROS_PARAMETERS_HPP

#include <Teuchos_ParameterList.hpp>
#include <string>

#include "Kairos_Error.hpp"

namespace Kairos {

/// Reads and checks YAML or XML. Teuchos' own readers reject ordinary files and misread numbers such as "5km"; these do
/// not. They are local, and need neither MPI nor Kokkos.
KAIROS_EXPORT Teuchos::RCP<Teuchos::ParameterList> parseParameters(const std::string &text);
KAIROS_EXPORT Teuchos::RCP<Teuchos::ParameterList> readParameters(const std::string &path);

}  // namespace Kairos

#endif
