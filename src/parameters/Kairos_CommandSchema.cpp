// The settings that only the command reads. The library accepts and ignores them.
#include "parameters/Kairos_Schema.hpp"

namespace Kairos::Details {

void addCommandSections(Section root) {
  Section ensemble = root.section("Ensemble", "For the command. Paths are relative to the configuration file.");
  ensemble.texts("Files", "One file with a member dimension, or a file per member; glob patterns are allowed.");
  ensemble.texts("Variables", "The variables to analyse.");
  ensemble.text("Member Dimension", nullptr, "Needed only where the file does not make it plain.");

  Section observations = root.section("Observations", "For the command.");
  observations.texts("Files", "Glob patterns are allowed.");

  Section output = root.section("Output", "For the command.");
  output.text("Directory", "analysis", "Gets each ensemble file, at its path below the inputs' common folder.");
}

}  // namespace Kairos::Details
