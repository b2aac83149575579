// Whether two maps have their entries in the same order.
#ifndef KAIROS_NUMBERING_HPP
#define KAIROS_NUMBERING_HPP

#include "Kairos_Types.hpp"

namespace Kairos::Details {

/// Kairos pairs local entry i of `entries` with the local rows from i × `dofs` on of `rows`. This throws if the maps'
/// global indices pair them otherwise: if the indices of the entries' first rows are, as a set, those of the entries
/// scaled and shifted, but not entry by entry. Maps that are numbered in unrelated ways say nothing, and pass.
/// Collective; sizes that do not fit are left to the caller.
void requireSameOrder(const Map &entries, const Map &rows, int64_t dofs, const char *rowsName, const char *entriesName);

}  // namespace Kairos::Details

#endif
