// Whether a default fits is found by reading the settings as a filter does, so no second list of conflicts is kept.
#include "parameters/Kairos_Defaults.hpp"

#include "core/Kairos_Fault.hpp"
#include "parameters/Kairos_DataSetSettings.hpp"
#include "parameters/Kairos_Settings.hpp"

namespace Kairos::Details {
namespace {

bool filterAccepts(const ParameterList &list) {
  try {
    const Settings settings(filterSettingsIn(list));
    return true;
  } catch (const Error &) {
    return false;
  }
}

/// The defaults that cannot be added to `list`. One may fit only after another, as an Offset does after its Transform,
/// so they are tried until no more fit.
std::vector<Key> defaultsRuledOutBy(ParameterList list, const ParameterList &defaults) {
  std::vector<Key> untried = filterKeysIn(defaults);
  while (true) {
    std::vector<Key> refused;
    for (const Key &key : untried) {
      if (key.isGiven(list)) continue;
      key.set(list, key.texts(defaults));
      if (filterAccepts(list)) continue;
      key.remove(list);
      refused.push_back(key);
    }
    if (refused.size() == untried.size()) return refused;
    untried = std::move(refused);
  }
}

}  // namespace

// Where either list is at fault by itself, nothing is left out, so that the filter names the fault.
void addDefaults(ParameterList &list, const ParameterList &defaults) {
  ParameterList merged = list;
  merged.setParametersNotAlreadySet(defaults);
  if (!filterAccepts(merged) && filterAccepts(list) && filterAccepts(defaults)) {
    for (const Key &key : defaultsRuledOutBy(list, defaults)) key.remove(merged);
  }
  list = merged;
}

}  // namespace Kairos::Details
