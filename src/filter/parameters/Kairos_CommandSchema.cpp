// The settings that only the data set interfaces read. A filter refuses those that should change the analysis.
#include "parameters/Kairos_Schema.hpp"

namespace Kairos::Details {
namespace {

void addEnsemble(Section s) {
  s.text("Model", nullptr,
         "A preset's name, or the path of one's own. Default: the model that Kairos recognises. None means the CF "
         "preset alone.");
  s.texts("Files", "One file with a member dimension, or files or a folder per member; glob patterns are allowed.");
  s.integer("Members", nullptr, Interval::from(1), "How many there must be, any control member included.");
  s.integer("Least Members", nullptr, Interval::from(2),
            "Goes on without members that have failed, as long as this many are sound, and redraws them from the "
            "analysis. Default: a failed member is an error.");
  s.texts("Variables", "The variables to analyse. One that is a single number in each member is a global parameter.");
  s.text("Member Dimension", nullptr, "Needed only where the file does not make it plain.");
  s.integer("Time Index", nullptr, Interval::any(),
            "Which of several records to analyse, counting from 0; -1 is the last. Default: the one that was observed, "
            "or else the latest.");
  s.text("Time Level Dimension", nullptr,
         "The dimension along which a restart holds successive time steps. All are analysed; the first is observed.");
  s.texts("Other Times", "For Time Matching: each pattern gives all members again, at other times.");
  s.texts("Grid File", "Hold the coordinates, masks and fixed fields that the members' files lack.");
  s.text("Tile Prefix", nullptr, "In a file's name, the text before the number of the tile that it holds.");
  s.text("Connectivity", nullptr,
         "The variable that lists the cells at the corners of an unstructured grid's polygons.");
  s.texts("Time", "Where the members state their time, if not as CF does: the first of these that is found.");
  s.texts("Coordinates", "The variables for longitude or x, latitude or y, and perhaps the level, in this order.");
  s.text("Mask", nullptr,
         "A variable or derived quantity that is 0 or missing on land; or None. Default: the model's mask, or else one "
         "that the files hold.");
  s.boolean("Check Members", "true", "Refuses a member that has blown up, or that is masked where the others are not.");
  s.texts("Center Files", "Hold a state that becomes the analysis' mean.");
  s.text("Previous Analysis", nullptr,
         "The Output/Directory of the cycle before, from which the adaptive inflation, the adaptive cutoff and the "
         "estimated biases go on. It may be absent, as in the first cycle.");
  s.text("Inflation File", nullptr, "The inflation.nc of the cycle before, from which adaptive inflation goes on.");
  s.text("Optional Inflation File", nullptr, "The same, but it may be absent, as in the first cycle.");
  s.text("Cutoff File", nullptr, "The cutoff.nc of the cycle before, from which the adaptive cutoff goes on.");
  s.text("Optional Cutoff File", nullptr, "The same, but it may be absent.");
}

void addObservations(Section s) {
  s.texts("Files", "CSV, IODA, obs_seq and Argo files and gridded products, in any mix; glob patterns are allowed.");
  s.texts("Optional Files", "The same, but they may be absent or empty.");
  s.texts("Window",
          "Two times in ISO 8601, or two offsets from the analysed time such as [-3h, +3h], in s, min, h or d. "
          "Observations after the first and up to the second are used. Default: 24 hours on either side of the "
          "members' time.");
  s.choice("Time Matching", "Analysis", {"Analysis", "Nearest", "Linear"},
           "Which of the members' times predicts an observation: the analysed one, the nearest, or the two around it.");
  s.choice(
      "Duplicates", nullptr, {"Keep", "Drop"},
      "What becomes of observations with the same type, variable, place, time and value. The CF preset sets Drop.");
  s.real("Max QC", nullptr, Interval::from(0),
         "An observation is used if its quality flag is from 0 to this. Default: 3 in obs_seq files, and otherwise 0.");
  s.boolean("Use PreQC", nullptr,
            "Use IODA's PreQC flags when the file has no EffectiveQC0. Default: true, unless JEDI has added its "
            "predictions to the file.");
  s.boolean("Use Evaluated", nullptr, "Use the observations that DART only evaluated. Default: false.");
  s.choice("External Predictions", "Auto", {"Auto", "Use", "Ignore"},
           "DART's external_FO. Auto uses them if they are of as many members as the ensemble has.");
  s.reals("Mode Signs", Interval::between(-1, 1),
          "Needed for IODA's hofxm groups: the sign that each of their vertical modes has at the least level.");
  s.choice("DART Calendar", "Gregorian", {"Gregorian", "Julian", "Noleap", "360_day"}, "That of obs_seq files.");
  s.choice("Reach", nullptr, {"Center", "Cell"},
           "Cell takes an observation in the outer half of a cell or layer at an edge or a coast, at that cell's "
           "value. The CF preset sets Cell.");
  s.real("Max Elevation Difference", nullptr, Interval::positive(),
         "In metres. A station is left out if its elevation differs by more from the model's ground. The Atmosphere "
         "preset sets 400.");
  s.choice("Decimal Mark", "Auto", {"Auto", "Point", "Comma"}, "Needed only where a CSV file does not make it plain.");
  s.choice("Date Order", "Auto", {"Auto", "Day First", "Month First"}, "Likewise, for dates that end with the year.");
  s.texts("Metadata",
          "Further columns of tables, or variables of IODA's MetaData, that formulas may name and that the diagnostics "
          "keep.");
  Section columns = s.section("Columns", "The headers of CSV columns that do not have their usual names.");
  columns.text("Variable", nullptr, "The name of the observed variable.");
  columns.text("Longitude", nullptr, "In degrees east.");
  columns.text("Latitude", nullptr, "In degrees north.");
  columns.text("X", nullptr, "On a Cartesian grid.");
  columns.text("Y", nullptr, "On a Cartesian grid.");
  columns.text("Level", nullptr, "On the ensemble's vertical coordinate.");
  columns.text("Pressure", nullptr, "The pressure at which it was observed.");
  columns.text("Height", nullptr, "Above sea level.");
  columns.text("Depth", nullptr, "Below the surface.");
  columns.text("Elevation", nullptr, "That of the station's ground, above sea level.");
  columns.text("Value", nullptr, "The observed value.");
  columns.text("Error", nullptr, "Its error, as a standard deviation.");
  columns.text("Time", nullptr, "The date and the time of day, or with Date the latter alone.");
  columns.text("Date", nullptr, "The date, where it has a column of its own.");
  columns.text("Type", nullptr, "The name of its type.");
  columns.text("QC", nullptr, "Its quality flag; also in obs_seq files.");
  columns.text("Units", nullptr, "The units of the value and the error.");
  columns.text("Level Units", nullptr, "The units of the level.");
}

void addModel(Section root) {
  Section derived =
      root.namedSections("Derived", "For the command: a quantity that follows from the model's variables.");
  derived.texts("Formula", "The first of these that the files have the means for.");
  derived.text("Units", nullptr, "Those of the result. A formula that is a lone name is converted to them.");
  derived.texts("Observed As", "Names of observation types and variables that mean this quantity; * and ? are wild.");
  derived.text("At Station", nullptr,
               "A formula for this quantity at a station's elevation, which is used where the observations state one.");

  Section vector = root.namedSections("Vectors", "For the command: makes NAME_east and NAME_north observable.");
  vector.texts("X", "The component along the grid's x: the first of these that the files have.");
  vector.texts("Y", "The component along its y.");

  Section proposal = root.section("Proposal", "In a preset: what `kairos inspect` looks for, and proposes.");
  proposal.texts("Recognized By",
                 "Each is a set of signs, with commas between: a variable, a dimension or ATTRIBUTE=PATTERN.");
  proposal.texts("Variables", "To analyse, as far as the files have them; also where Ensemble/Variables is not set.");
  proposal.real("Vertical Cutoff", nullptr, Interval::positive(),
                "On the preset's Localization/Vertical Coordinate, where the ensemble gives no estimate.");
  proposal.real("Inflation", nullptr, Interval::positive(), "Proposed as Inflation/Multiplicative.");
  proposal.real("RTPS", nullptr, Interval::between(0, 2), "Proposed as Inflation/RTPS.");
}

void addQuantities(Section root) {
  Section s = root.namedSections("Quantities", "In a preset: what holds for a physical quantity in any model.");
  s.texts("Recognized By", "Standard names, or units=UNITS for a variable whose name is unknown; * and ? are wild.");
  s.text("Units", nullptr, "The units of the numbers below.");
  s.real("Lower Bound", nullptr, Interval::any(), "Bounds the analysis. An observed value far below it is flagged.");
  s.real("Upper Bound", nullptr, Interval::any(), "Bounds the analysis. An observed value far above it is flagged.");
  s.texts("Freezing Point",
          "Formulas in degrees Celsius. The first usable one bounds the analysis in place of Lower Bound.");
  s.real("Largest Event", nullptr, Interval::positive(),
         "The most by which real weather takes one member beyond the range of all others.");
  s.real("Sensor Error", nullptr, Interval::positive(), "A stated error up to this is taken to be the sensor's alone.");
  s.real("Minimum Error", nullptr, Interval::positive(), "The floor that such an error gets, for representativeness.");
  s.choice("Bias", nullptr, {"None", "Mean"}, "The default of Observation Types/NAME/Bias.");
}

void addLayout(Section s) {
  s.text("Member Dimension", nullptr, "For the command: in place of the one under Ensemble.");
  s.integer("Time Index", nullptr, Interval::any(), "For the command: which of these files' several times counts.");
}

void addImpact(Section s) {
  s.texts("Forecast Files", "The members' forecasts from this analysis. They ask for the impacts.");
  s.texts("Reference Files", "A forecast for the same time from before this analysis; or several, whose mean counts.");
  s.texts("Verification Files", "The best estimate of the state at that time; likewise.");
  addLayout(s);
}

void addOutput(Section s) {
  s.text("Directory", "analysis", "Gets each ensemble file, at its path below the inputs' common folder.");
  s.boolean("Mean and Spread", "true", "Adds maps of the mean, its increment and the spreads to diagnostics.nc.");
  s.boolean("Feedback", "false", "Copies each CSV, IODA and obs_seq file to feedback/, with flags and departures.");
  s.boolean("Increments", "false", "Writes each member's increment to increments.nc.");
  s.boolean("Increment Files", "false",
            "Copies the members' files to increments/, with increments in place of the analysed values; under Time "
            "Matching, at each of the members' times.");
  s.boolean("Analysis Departures", "true",
            "Finds them for observations that bring their own predictions too, at the cost of one more point each.");
}

}  // namespace

void addCommandSections(Section root) {
  Section type = root.eachName("Observation Types");
  type.text("Variable", nullptr, "For the command: the variable to interpolate, where the file names none.");
  type.text("Units", nullptr, "For the command: the units of the values and the errors, in place of the file's.");
  type.text("Level Units", nullptr,
            "For the command: the units of the level, pressure, height or depth, in place of the file's.");
  type.text("Bias", nullptr,
            "For the command: a number to subtract from the values, Mean for the mean departure, Estimate to learn it "
            "from cycle to cycle, or None. Default: Mean for sea level, and otherwise None.");
  type.texts("Bias Predictors",
             "For the command: formulas. An estimated bias is a constant plus a multiple of each of them.");
  type.real("Error", nullptr, Interval::positive(),
            "For the command: a standard deviation in place of the file's, in the units of its values.");
  type.real("Error Factor", nullptr, Interval::positive(), "For the command: multiplies that standard deviation.");
  type.real("Minimum Error", nullptr, Interval::positive(),
            "For the command: a floor for it, and for a superobservation's.");
  type.reals("Thinning", Interval::positive(),
             "For the command: one is kept in each cell. Its size is in the Cutoff's units; then perhaps in the "
             "Vertical Cutoff's, and in hours.");
  type.reals("Superobservation", Interval::from(0),
             "For the command: those in each such cell are averaged. Default: each model cell for a gridded product. 0 "
             "averages none.");
  type.reals(
      "Weights", Interval::any(),
      "For the command: the prediction is the sum over the variable's levels with these weights, as for a radiance.");
  type.reals(
      "Weight Levels", Interval::any(),
      "For the command: the levels of those weights, if not the model's, on the Localization/Vertical Coordinate.");
  type.real("Molar Mass", nullptr, Interval::positive(),
            "For the command: in g/mol, to convert between mole and mass fractions in dry air.");
  type.real("Error Correlation Length", nullptr, Interval::positive(),
            "For the command: errors at one site correlate as exp(-vertical distance / this).");

  Section variable = root.eachName("Variables");
  variable.texts("Coordinates", "For the command: in place of those under Ensemble.");
  variable.text("Mask", nullptr, "For the command: in place of the one under Ensemble, or None.");
  variable.text("Units", nullptr, "For the command: in place of the file's, for a variable or a coordinate.");
  variable.texts("Follows",
                 "For the command: this variable is not analysed, but changes as the first usable formula does.");
  variable.texts("In Proportion To",
                 "For the command: the variable keeps its ratio to the first usable formula. If it is analysed, that "
                 "ratio stays within a factor of 1.5 of the members' forecasts.");
  variable.real("Largest Increment", nullptr, Interval::positive(),
                "For the command: the analysis changes no member's value by more than this, in the variable's units.");
  variable.real("Sum At Most", nullptr, Interval::positive(),
                "For the command: each member's sum over the levels or categories is scaled down to this.");
  variable.texts("Scaled Alike", "For the command: variables that are scaled down with it.");
  variable.texts("Only Where", "For the command: the analysis becomes 0 where the first usable formula is 0.");

  variable.real("Impact Weight", "1", Interval::from(0),
                "For the command: multiplies its square errors in the impacts.");

  Section statics = root.section("Static", "");
  statics.texts("Files", "For the command: its members, as under Ensemble/Files.");
  addLayout(statics);

  root.section("Localization", "")
      .choice(
          "Vertical Coordinate", "Auto", {"Auto", "Level", "Pressure", "Height", "Depth"},
          "For the command: what the Vertical Cutoff measures. Level is the levels' own axis. Auto is that too where "
          "it places all variables, or else the first of depth, pressure and height that the model has.");

  root.real("Memory Limit", nullptr, Interval::positive(),
            "For the command: in GB per rank. A larger ensemble is analysed in pieces. Default: the rank's share of "
            "what the machine, or its cgroup, allows.");

  addModel(root);
  addQuantities(root);
  addEnsemble(root.section("Ensemble", "For the command. Paths are relative to the configuration file."));
  addObservations(root.section("Observations", "For the command."));
  addImpact(root.section("Impact", "For the command: how much each observation changed a forecast's error."));
  addOutput(root.section("Output", "For the command."));
}

}  // namespace Kairos::Details
