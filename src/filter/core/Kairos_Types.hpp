// The Tpetra types of Kairos' interface, all on Tpetra's default node.
#ifndef KAIROS_TYPES_HPP
#define KAIROS_TYPES_HPP

#include <Teuchos_RCP.hpp>
#include <Tpetra_CrsMatrix_fwd.hpp>
#include <Tpetra_Map_fwd.hpp>
#include <Tpetra_MultiVector_fwd.hpp>
#include <Tpetra_Operator_fwd.hpp>

namespace Kairos {

using Map = Tpetra::Map<>;
using MultiVector = Tpetra::MultiVector<double>;
using CrsMatrix = Tpetra::CrsMatrix<double>;

}  // namespace Kairos

#endif
