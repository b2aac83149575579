// The settings that only the command reads. The library accepts and ignores them.
#include "parameters/Kairos_Schema.hpp"

namespace Kairos::Details {
namespace {

void addEnsemble(Section s) {
  s.texts("Files", "One file with a member dimension, or files or a folder per member; glob patterns are allowed.");
  s.texts("Variables", "The variables to analyse.");
  s.text("Member Dimension", nullptr, "Needed only where the file does not make it plain.");
  s.integer("Time Index", nullptr, Interval::any(),
            "Which of several times to analyse, counting from 0; -1 is the last.");
  s.text("Grid File", nullptr, "Holds the coordinates and masks that the members' files lack.");
  s.texts("Coordinates", "The variables for longitude or x, latitude or y, and perhaps the level, in this order.");
  s.text("Mask", nullptr, "A variable that is 0 or missing on land.");
  s.texts("Center Files", "Hold a state that becomes the analysis' mean.");
  s.text("Inflation File", nullptr, "The inflation.nc of the cycle before, from which adaptive inflation goes on.");
}

void addObservations(Section s) {
  s.texts("Files", "CSV, IODA or DART obs_seq files, in any mix; glob patterns are allowed.");
  s.real("Max QC", "0", Interval::from(0), "An observation is used if its quality flag is from 0 to this.");
  s.choice("Decimal Mark", "Auto", {"Auto", "Point", "Comma"}, "Needed only where a CSV file does not make it plain.");
  Section columns = s.section("Columns", "The headers of CSV columns that do not have their usual names.");
  columns.text("Variable", nullptr, "The name of the observed variable.");
  columns.text("Longitude", nullptr, "In degrees east.");
  columns.text("Latitude", nullptr, "In degrees north.");
  columns.text("X", nullptr, "On a Cartesian grid.");
  columns.text("Y", nullptr, "On a Cartesian grid.");
  columns.text("Level", nullptr, "On the ensemble's vertical coordinate.");
  columns.text("Value", nullptr, "The observed value.");
  columns.text("Error", nullptr, "Its error, as a standard deviation.");
  columns.text("Type", nullptr, "The name of its type.");
  columns.text("QC", nullptr, "Its quality flag.");
  columns.text("Units", nullptr, "The units of the value and the error.");
  columns.text("Level Units", nullptr, "The units of the level.");
}

void addOutput(Section s) {
  s.text("Directory", "analysis", "Gets each ensemble file, at its path below the inputs' common folder.");
  s.boolean("Mean and Spread", "true", "Adds maps of the mean, its increment and the spreads to diagnostics.nc.");
  s.boolean("Increments", "false", "Writes each member's increment to increments.nc.");
  s.boolean("Analysis Departures", "true",
            "Finds them for observations that bring their own predictions too, at the cost of one more point each.");
}

}  // namespace

void addCommandSections(Section root) {
  Section type = root.eachName("Observation Types");
  type.text("Variable", nullptr, "For the command: the variable to interpolate, where the file names none.");
  type.real("Error Correlation Length", nullptr, Interval::positive(),
            "For the command: errors at one site correlate as exp(-vertical distance / this).");

  Section variable = root.eachName("Variables");
  variable.texts("Coordinates", "For the command: in place of those under Ensemble.");
  variable.text("Mask", nullptr, "For the command: in place of the one under Ensemble, or None.");

  addEnsemble(root.section("Ensemble", "For the command. Paths are relative to the configuration file."));
  addObservations(root.section("Observations", "For the command."));
  addOutput(root.section("Output", "For the command."));
}

}  // namespace Kairos::Details
