// Kairos, a Local Ensemble Transform Kalman Filter: the whole C++ interface.
#ifndef KAIROS_HPP
#define KAIROS_HPP

#include <Tpetra_CrsMatrix.hpp>
#include <Tpetra_MultiVector.hpp>

#include "Kairos_Filter.hpp"
#include "Kairos_Localization.hpp"
#include "Kairos_Parameters.hpp"
#include "Kairos_Transposer.hpp"

#endif
