#include "parameters/Kairos_Schema.hpp"

namespace Kairos::Details {
namespace {

void addLocalization(Section s) {
  s.choice("Geometry", nullptr, {"Cartesian", "Sphere"},
           "Needed to build Q. On the sphere, of radius 6371 km, coordinates are longitude and latitude in degrees.");
  s.choice("Taper", "Gaspari-Cohn", {"Gaspari-Cohn", "Gaussian", "Boxcar", "None"},
           "How the weight falls with distance. None is the global ETKF.");
  s.real("Cutoff", nullptr, Interval::positive(),
         "The weight is zero from this distance on; in km on the sphere. Needed to build Q.");
  s.boolean("Adaptive", "false",
            "Learns the Cutoff from leave-one-out departures, within a factor of 10 of the one given.");
  s.real("Gaussian Sigma", nullptr, Interval::positive(),
         "The Gaussian's width, Cutoff/3.65 unless given. Its ratio to Cutoff holds for every other cutoff.");
  s.reals("Periods", Interval::from(0), "The period of each Cartesian axis; 0 where it is not periodic.");
  s.real("Vertical Cutoff", nullptr, Interval::positive(),
         "Makes the last axis vertical, with a taper that multiplies the horizontal one. NaN on it means no height.");
  s.choice("Vertical Scale", "Auto", {"Auto", "Linear", "Logarithmic"},
           "Whether vertical distances are differences of the coordinate or of its natural logarithm. Auto is Linear, "
           "except where the command sees a pressure coordinate.");
  s.choice("Vertical Space", "Observation", {"Observation", "Model"},
           "Model is the gain form: a point is a column, the Vertical Cutoff tapers the covariance of its levels, and "
           "observations need no height.");
  s.integer("Vertical Modes", nullptr, Interval::from(1),
            "The gain form keeps at most this many of that taper's eigenvectors; all, unless given.");
  s.real("Time Cutoff", nullptr, Interval::positive(),
         "In hours. Multiplies each weight by the taper of its observation's distance from the analysed time.");
  s.choice("Distance", "Direct", {"Direct", "Mesh"}, "Mesh measures distance around land, along the model's mesh.");
  s.integer("Max Observations", nullptr, Interval::from(1),
            "Each point keeps this many of its used observations: the greatest weights, then the lowest IDs.");
  s.real("Weight Spacing", "0", Interval::between(0, 1),
         "Solves for weights this far apart, as a share of the shortest cutoff, and interpolates them cubically to the "
         "points. 0 solves at every point.");
  s.choice("Storage", "Auto", {"Auto", "Matrix", "None"},
           "Matrix stores all of Q until the sites change. None finds each batch's rows as they are needed. Auto is "
           "None, but keeps a Q that fits one batch. The analysis has the same bits with each.");
}

void addInflation(Section s) {
  s.real("Multiplicative", "1", Interval::positive(), "Multiplies the prior covariance; the start of Adaptive.");
  s.boolean("Inflate Unobserved", "true", "Whether points without observations are inflated too.");
  s.real("RTPS", "0", Interval::between(0, 2), "Relaxes the analysis' spread towards the forecast's.");
  s.boolean("RTPS Only Widens", "false", "Holds its factor at 1 or more, as JEDI does.");
  s.real("RTPP", "0", Interval::between(0, 1), "Relaxes the analysis' anomalies towards the forecast's.");
  s.real("Posterior", "1", Interval::positive(), "Multiplies the analysis' anomalies, not their covariance.");
  s.real("Additive", "0", Interval::from(0),
         "Adds anomalies of the static ensemble, times this, to the analysis' members.");
  s.boolean("Finite Size", "false",
            "Raises each point's multiplicative inflation by its own departures, as the EnKF-N does.");
  s.boolean("Adaptive", "false", "Estimates each point's multiplicative inflation from its innovations.");
  s.real("Adaptive Deviation", "0.04", Interval::positive(),
         "The assumed standard deviation of that estimate; a larger one adapts faster.");
  s.real("Adaptive Damping", "0.5", Interval::between(0, 1),
         "Where nothing is observed, each cycle leaves this share of the estimate's excess over 1.");
  s.real("Adaptive Minimum", "1", Interval::positive(), "The estimate stays at or above this.");
  s.real("Adaptive Maximum", "10", Interval::positive(), "The estimate stays at or below this.");
}

void addFilterSettings(Section root) {
  root.choice("Solver", "Auto", {"Auto", "Rational", "Eigen"}, "Auto is Rational wherever that exists.");
  root.choice("Device", "Auto", {"Auto", "CPU", "GPU"}, "Where the points are solved.");
  root.choice("Precision", "Auto", {"Auto", "Double", "Single"},
              "The arithmetic of Rational on a CPU. Auto is single precision at each point whose fields are all floats "
              "and whose error would stay below 1e-4 of the spread. Single also takes fields of doubles, and allows "
              "1e-2. All other points are in double precision. The GPU and Eigen always compute in double precision.");
  root.choice("Instruction Set", "Auto", {"Auto", "AVX-512", "AVX2", "Portable"},
              "The kernels of Rational on a CPU. Auto is the widest that the processor has.");
  root.choice("Eigensolver", "Auto", {"Auto", "Jacobi"},
              "The decomposition of Eigen. Auto is LAPACK or a SIMD QL iteration on a CPU, cuSOLVER with CUDA, and "
              "Jacobi elsewhere.");
  root.integer("Threads", "0", Interval::between(0, 4096),
               "Per rank. 0 is OMP_NUM_THREADS if that is set, or else the rank's share of its node's cores.");
  root.integer("Batch Size", "0", Interval::from(0), "The most points in a batch; 0 leaves it to Kairos.");
  root.real("Missing Value", nullptr, Interval::any(), "Masks state rows, as NaN always does.");
  root.real("Outlier Threshold", nullptr, Interval::positiveOrInfinite(),
            "Rejects an observation whose departure exceeds this many times the root of its error variance plus the "
            "ensemble's. `.inf` switches the test off.");
  root.real(
      "Huber Threshold", nullptr, Interval::positive(),
      "An observation that stays more than this many errors from the analysis has its variance raised in proportion.");
  root.real("K Factor", nullptr, Interval::positive(),
            "Raises error variances so that no observation alone moves its prediction by this many spreads.");
  root.choice("Control Member", "None", {"None", "First", "Last"},
              "This member is updated with the gain of the others, and takes no part in it.");
  root.integer("Rotation Seed", nullptr, Interval::from(0),
               "Turns on a random mean-preserving rotation after each analysis.");
  root.boolean("Diagnostics", "false", "Keeps departures, spreads and figures per point from each analysis.");
  addLocalization(root.section("Localization", "How Q is built and used."));
  addInflation(root.section("Inflation", "Applied in the order multiplicative, RTPP, RTPS, posterior, additive."));
  root.section("Static", "An ensemble that stays the same, such as a climatology.")
      .real("Weight", nullptr, Interval::from(0),
            "Its covariance, times this, is added to the ensemble's. Unless given, it is 1, or 0 with "
            "Inflation/Additive.");
  Section steps = root.section("ES-MDA", "The same observations in several analyses, with a forecast before each.");
  steps.reals("Factors", Interval::from(1),
              "Each step's factor on the error variances. Their reciprocals add up to 1.");
  steps.integer("Step", nullptr, Interval::from(1), "The step in hand, counting from 1. Only the first is inflated.");

  Section type = root.namedSections("Observation Types", "Settings for the observations of one type.");
  type.real("Cutoff", nullptr, Interval::positive(), "In place of the general one, and of those per point.");
  type.real("Vertical Cutoff", nullptr, Interval::positive(), "In place of the general one.");
  type.integer("Max Observations", nullptr, Interval::from(1),
               "As the general one, among this type alone; that applies afterwards.");
  type.choice("Transform", "None", {"None", "Logarithm"},
              "Logarithm compares the logarithms of the values and the predictions.");
  type.real("Offset", "0", Interval::any(), "Added to both before their logarithms are taken.");
  type.boolean("Monitor", "false", "Compares these observations with the ensemble without using them.");

  Section variable = root.namedSections("Variables", "Settings for one field. A single array is named state.");
  variable.real("Lower Bound", nullptr, Interval::any(), "Analysed values below this are raised to it.");
  variable.real("Upper Bound", nullptr, Interval::any(), "Analysed values above this are lowered to it.");
  variable.choice("Transform", "None", {"None", "Logarithm", "Probit"},
                  "Analyses the logarithm of the values, or the normal quantiles of their ranks. Probit keeps the "
                  "bounds without clipping.");
  variable.real("Offset", "0", Interval::any(), "Added to the values before their logarithm is taken.");
  variable.texts("Observation Types", "The only types that may update this field; all, unless given.");
}

}  // namespace

const ParameterList &filterSchema() {
  static const ParameterList list = [] {
    ParameterList built("Kairos");
    addFilterSettings(Section(built));
    return built;
  }();
  return list;
}

Teuchos::RCP<const ParameterList> schema() {
  static const ParameterList list = [] {
    Rule::registerXmlForm();
    ParameterList built("Kairos");
    addFilterSettings(Section(built));
    addCommandSections(Section(built));
    return built;
  }();
  return Teuchos::rcpFromRef(list);
}

Section Section::eachName(const char *name) { return Section(list_.sublist(name).sublist(anyName)); }

Section Section::section(const char *name, const char *doc) { return Section(list_.sublist(name, false, doc)); }

Section Section::namedSections(const char *name, const char *doc) {
  list_.sublist(name, false, doc).disableRecursiveValidation();
  return eachName(name);
}

void Section::add(const char *name, const char *fallback, const Rule &rule, const char *doc) {
  Teuchos::ParameterEntry entry;
  entry.setAnyValue(fallback ? rule.parse({fallback}) : rule.placeholder());
  entry.setDocString(doc);
  entry.setValidator(Teuchos::rcp(new Rule(rule)));
  list_.setEntry(name, entry);
}

void Section::real(const char *name, const char *fallback, Interval interval, const char *doc) {
  add(name, fallback, Rule(Rule::Kind::Real, interval), doc);
}

void Section::integer(const char *name, const char *fallback, Interval interval, const char *doc) {
  interval.most = std::min<double>(interval.most, std::numeric_limits<int>::max());
  add(name, fallback, Rule(Rule::Kind::Integer, interval), doc);
}

void Section::boolean(const char *name, const char *fallback, const char *doc) {
  add(name, fallback, Rule(Rule::Kind::Boolean), doc);
}

void Section::choice(const char *name, const char *fallback, const Strings &choices, const char *doc) {
  add(name, fallback, Rule(Rule::Kind::Choice, {}, choices), doc);
}

void Section::text(const char *name, const char *fallback, const char *doc) {
  add(name, fallback, Rule(Rule::Kind::Text), doc);
}

void Section::reals(const char *name, Interval interval, const char *doc) {
  add(name, nullptr, Rule(Rule::Kind::Reals, interval), doc);
}

void Section::texts(const char *name, const char *doc) { add(name, nullptr, Rule(Rule::Kind::Texts), doc); }

}  // namespace Kairos::Details
