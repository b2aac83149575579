// Flags each observation, and normalises its anomalies and its departure by its error.
#include "observation/Kairos_Screening.hpp"

#include "observation/Kairos_AugmentedPredictions.hpp"

namespace Kairos::Details {
namespace {

/// Flags for observations that stop the analysis.
enum : int32_t { infiniteValue = flagKinds, badVariance, noLogarithm };

/// Rows that have places of their own are first made in a buffer of this size.
constexpr int64_t numbersInBuffer = onHost ? 1 << 18 : 1 << 24;

struct ScreeningKernel {
  Augmentation sizes;
  const void *values, *variances;
  bool valuesAreFloat;
  const int32_t *monitored;  // or null
  const double *offsets;     // of the logarithms, and NaN for other observations; or null
  double outlierThreshold, kFactor, errorFactor;
  int64_t stride, ownStart;
  double *energies, *departures;
  int32_t *flags;

  // These three are of the observations from `start` on.
  int64_t start = 0;
  kairos_solver_field predicted{}, augmented{};
  double *rows = nullptr;

  /// The factor on the error's variance, for a spread and a departure in units of the error.
  KOKKOS_INLINE_FUNCTION double varianceFactor(double squares, double delta) const {
    if (kFactor == 0) return errorFactor;
    const double total = 1 + squares;
    const double excess = squares * delta * delta / (kFactor * kFactor);
    return errorFactor * (1 + excess / (sqrt(total * total + excess) + total));
  }

  /// The row starts with the members' own s. Puts the augmented members' in their columns, and returns whether any
  /// column has a prediction.
  KOKKOS_INLINE_FUNCTION bool augment(int64_t i, double offset, double factor, double *row) const {
    for (int j = 0; j < sizes.own() && sizes.modulated; j++) row[ownStart + j] = row[j];
    const auto put = [&](int column, double anomaly) { row[column] = anomaly * factor; };
    return forAugmentedAnomalies(sizes, StateRow(augmented, i), offset, put) || sizes.unchanged() > 0;
  }

  /// Fills s, δ and the energy of an observation that is used.
  KOKKOS_INLINE_FUNCTION int32_t screen(int64_t i, double *row) const {
    const int m = sizes.members;
    const int n = sizes.columns();
    const int64_t k = start + i;
    double value = kairos_load(values, valuesAreFloat, k);
    double variance = kairos_load(variances, valuesAreFloat, k);
    if (value != value) return KAIROS_FLAG_NO_VALUE;

    double control = predicted.control ? kairos_load(predicted.control, predicted.is_float, i) : 0;
    int finite = kairos_is_finite(control);
    for (int j = 0; j < m; j++) {
      row[j] = kairos_load(predicted.data, predicted.is_float, i + j * predicted.member_stride);
      finite &= kairos_is_finite(row[j]);
    }
    if (!finite) return KAIROS_FLAG_NO_PREDICTION;
    if (monitored && monitored[k]) return kairos_is_finite(value) ? KAIROS_FLAG_MONITORED : KAIROS_FLAG_NO_VALUE;
    if (!kairos_is_finite(value)) return infiniteValue;
    if (!(variance > 0) || !kairos_is_finite(variance)) return badVariance;

    const double offset = offsets ? offsets[k] : NAN;
    if (offset == offset) {
      variance = log1p(variance / ((value + offset) * (value + offset)));
      value = log(value + offset);
      control = predicted.control ? log(control + offset) : 0;
      for (int j = 0; j < m; j++) {
        row[j] = log(row[j] + offset);
        finite &= kairos_is_finite(row[j]);
      }
      if (!finite || !kairos_is_finite(value + control + variance)) return noLogarithm;
    }

    const double first = row[0];
    const double error = sqrt(variance);
    const double factor = 1 / (error * sqrt(n - 1.0));
    const double ownFactor = sizes.isPlain() ? factor : factor * sizes.ownScale();
    double shift = 0;
    for (int j = 0; j < m; j++) shift += row[j] - first;
    shift /= m;
    for (int j = 0; j < m; j++) row[j] = ((row[j] - first) - shift) * ownFactor;
    for (int64_t j = n; j < stride; j++) row[j] = 0;
    if (!sizes.isPlain() && !augment(i, offset, factor, row)) return KAIROS_FLAG_NO_PREDICTION;
    row[n] = ((value - first) - shift) / error;
    if (predicted.control) row[n + 1] = (value - control) / error;

    double squares = 0;
    for (int j = 0; j < n; j++) squares += row[j] * row[j];
    if (fabs(row[n]) > outlierThreshold * sqrt(1 + squares)) return KAIROS_FLAG_OUTLIER;
    if (const double raised = varianceFactor(squares, row[n]); raised != 1 && kairos_is_finite(raised)) {
      for (int64_t j = 0; j < stride; j++) row[j] /= sqrt(raised);
      squares /= raised;
    }
    energies[k] = squares == squares ? squares : INFINITY;
    departures[k] = row[n];
    return KAIROS_FLAG_USED;
  }

  KOKKOS_INLINE_FUNCTION bool operator()(int64_t i) const {
    const int64_t k = start + i;
    double *row = rows + i * stride;
    flags[k] = screen(i, row);
    if (flags[k] == KAIROS_FLAG_USED) return true;
    for (int64_t j = 0; j < stride; j++) row[j] = 0;
    energies[k] = -1;
    departures[k] = 0;
    return false;
  }
};

Array<double> offsetsOf(const Labels &labels, int64_t count, const std::map<std::string, double> &logged) {
  if (logged.empty()) return {};
  std::vector<double> ofType, offsets(count);
  for (const std::string &name : labels.typeNames()) ofType.push_back(logged.count(name) ? logged.at(name) : NAN);
  for (int64_t k = 0; k < count; k++) offsets[k] = ofType[labels.type(k)];
  return upload("Kairos::Screening::offsets", offsets);
}

int64_t aligned(int64_t width) {
  return (width + KAIROS_ROW_ALIGNMENT - 1) / KAIROS_ROW_ALIGNMENT * KAIROS_ROW_ALIGNMENT;
}

int64_t countFlag(const int32_t *flags, int64_t count, int32_t flag) {
  return countIf(
      "Kairos::countFlag", count, KOKKOS_LAMBDA(int64_t k) { return flags[k] == flag; });
}

/// 1 for each observation of one of these types.
Array<int32_t> markTypes(const Labels &labels, int64_t count, const std::set<std::string> &names) {
  std::vector<int32_t> ofType, marks(count);
  for (const std::string &name : labels.typeNames()) ofType.push_back(int32_t(names.count(name)));
  for (int64_t k = 0; k < count; k++) marks[k] = ofType[labels.type(k)];
  return upload("Kairos::Screening::marks", marks);
}

/// The greatest comes first in line, and all after the faults of unusable input.
Fault::Order orderBySize(double size, int64_t id) { return {1 / std::fmin(size, DBL_MAX), id}; }

[[noreturn]] void reportUnusable(const Observed &observed, const Labels &labels, const std::vector<int32_t> &flags) {
  labels.failLowest([&](int64_t k) { return flags[k] >= flagKinds; },
                    [&](int64_t k) {
                      if (flags[k] == noLogarithm)
                        return text("its value or a prediction has no logarithm; raise Observation Types/",
                                    labels.typeNames()[labels.type(k)], "/Offset");
                      const bool single = observed.valuesAreFloat;
                      const void *array = flags[k] == infiniteValue ? observed.values : observed.variances;
                      const double number = single ? download(static_cast<const float *>(array) + k, 1)[0]
                                                   : download(static_cast<const double *>(array) + k, 1)[0];
                      return flags[k] == infiniteValue
                                 ? text("its value is ", number, "; it must be finite, or NaN to be skipped")
                                 : text("error variance is ", number, "; it must be positive and finite");
                    });
  fail(KAIROS_ERROR_INTERNAL, "an unusable observation was counted but not found");
}

KOKKOS_INLINE_FUNCTION bool isTooFar(const double *deltas, int innovations) {
  return !(deltas[0] * deltas[0] <= KAIROS_CONDITION_LIMIT) ||
         !(deltas[innovations - 1] * deltas[innovations - 1] <= KAIROS_CONDITION_LIMIT);
}

int64_t countTooLarge(const kairos_normalized &rows, const double *energies, int m, int innovations) {
  return countIf(
      "Kairos::countTooLarge", rows.count, KOKKOS_LAMBDA(int64_t k) {
        return isTooFar(rows.rows + k * rows.stride + m, innovations) || !kairos_is_finite(energies[k]);
      });
}

void keepMarked(double *kept, const double *energies, const int32_t *marks, int64_t count) {
  forEach(
      "Kairos::keepMarked", count, KOKKOS_LAMBDA(int64_t k) { kept[k] = marks[k] ? energies[k] : -1; });
}

/// Finds the observation whose δ or energy is furthest beyond what the solvers take, if there is one.
class MagnitudeCheck {
 public:
  MagnitudeCheck(const Labels &labels, int columns, int innovations)
      : labels_(labels), columns_(columns), innovations_(innovations) {}

  /// `rows` and `energies` are those of the observations from `first` on.
  void inspect(const kairos_normalized &rows, const double *energies, int64_t first) {
    if (countTooLarge(rows, energies, columns_, innovations_) == 0) return;
    const auto host = download(rows.rows, rows.count * rows.stride);
    const auto energy = download(energies, rows.count);
    for (int64_t i = 0; i < rows.count; i++) {
      const double *deltas = &host[i * rows.stride + columns_];
      const bool spreadIsFinite = std::isfinite(energy[i]);
      if (spreadIsFinite && !isTooFar(deltas, innovations_)) continue;
      const double size = std::max(std::fabs(deltas[0]), std::fabs(deltas[innovations_ - 1]));
      const Finding finding{orderBySize(spreadIsFinite ? size : DBL_MAX, labels_.id(first + i)), size, spreadIsFinite};
      if (!worst_ || finding.order < worst_->order) worst_ = finding;
    }
  }

  /// Throws for it.
  void report() const {
    if (!worst_) return;
    if (!worst_->spreadIsFinite) failIllConditioned(worst_->order.second, DBL_MAX);
    failObservation(worst_->order, "it is ", worst_->size,
                    " error standard deviations from the prediction, and the limit is 1e+06; look for a fill value "
                    "taken for data, wrong units or a blown-up member");
  }

 private:
  struct Finding {
    Fault::Order order;
    double size;
    bool spreadIsFinite;
  };
  const Labels &labels_;
  int columns_, innovations_;
  std::optional<Finding> worst_;
};

void copyToPlaces(double *into, const int32_t *places, const kairos_normalized &rows) {
  forEach(
      "Kairos::Screening::place", rows.count, KOKKOS_LAMBDA(int64_t i) {
        if (places[i] < 0) return;
        for (int64_t j = 0; j < rows.stride; j++) into[places[i] * rows.stride + j] = rows.rows[i * rows.stride + j];
      });
}

}  // namespace

FlagCounts Screening::normalize(const Observed &observed, const RowShape &shape, const Labels &labels,
                                const Settings &settings, RowPlaces places, const PieceVisitor &also) {
  const Augmentation &sizes = shape.sizes;
  const int64_t count = observed.count;
  count_ = 0;
  places_ = std::move(places);
  columns_ = sizes.columns();
  innovations_ = shape.innovations;
  ownStart_ = sizes.modulated ? aligned(columns_ + innovations_) : 0;
  stride_ = sizes.modulated ? ownStart_ + aligned(sizes.own()) : aligned(columns_ + innovations_);
  reserve(rows_, "Kairos::Screening::rows", places_.room * stride_);

  const Array<double> offsets = offsetsOf(labels, count, settings.loggedTypes);
  const Array<int32_t> monitored =
      settings.monitored.empty() ? Array<int32_t>() : markTypes(labels, count, settings.monitored);
  ScreeningKernel kernel{sizes,
                         observed.values,
                         observed.variances,
                         observed.valuesAreFloat,
                         monitored.data(),
                         offsets.data(),
                         settings.outlierThreshold.value_or(INFINITY),
                         settings.kFactor.value_or(0),
                         settings.errorFactor,
                         stride_,
                         ownStart_,
                         reserve(energies_, "Kairos::Screening::energies", count),
                         reserve(departures_, "Kairos::Screening::departures", count),
                         reserve(flags_, "Kairos::Screening::flags", count)};
  const bool isPlaced = places_.ofOwned.has_value();
  const int64_t mostAtOnce = isPlaced ? std::min(count, numbersInBuffer / stride_) : count;
  const auto buffer = allocate<Array<double>>("Kairos::Screening::buffer", isPlaced ? mostAtOnce * stride_ : 0);
  count_ = count;

  // The magnitudes are checked before whitening too, which would spread one observation's fault over its block.
  MagnitudeCheck magnitudes(labels, columns_, innovations_);
  FlagCounts counts{};
  observed.forPieces([&](const PredictedPiece &whole) {
    for (int64_t done = 0; done < whole.members.points; done += mostAtOnce) {
      const PredictedPiece piece = whole.part(done, std::min(mostAtOnce, whole.members.points - done));
      kernel.start = piece.members.first;
      kernel.predicted = piece.members.rows;
      kernel.augmented = piece.augmented;
      kernel.rows = isPlaced ? buffer.data() : rows_.data() + kernel.start * stride_;
      const kairos_normalized made{kernel.rows, piece.members.points, stride_};
      counts[KAIROS_FLAG_USED] += countIf("Kairos::screen", made.count, kernel);
      magnitudes.inspect(made, kernel.energies + kernel.start, kernel.start);
      if (isPlaced) copyToPlaces(rows_.data(), places_.ofOwned->data() + kernel.start, made);
    }
    also(whole);
  });
  Kokkos::fence();

  int64_t counted = counts[KAIROS_FLAG_USED];
  for (int32_t flag = 1; flag < flagKinds && counted < count; flag++) {
    counts[flag] = countFlag(kernel.flags, count, flag);
    counted += counts[flag];
  }
  if (counted < count) reportUnusable(observed, labels, flags());
  magnitudes.report();
  return counts;
}

void Screening::whiten(const Whitening &whitening, const Labels &labels) {
  if (whitening.empty()) return;
  whitening.apply(rows_.data(), stride_, columns_, energies_.data(), count_, labels);
  MagnitudeCheck magnitudes(labels, columns_, innovations_);
  magnitudes.inspect(rows(), energies(), 0);
  magnitudes.report();
}

Array<double> Screening::energiesOfTypes(const Labels &labels, const std::set<std::string> &names) const {
  const Array<int32_t> marks = markTypes(labels, count_, names);
  auto kept = allocate<Array<double>>("Kairos::Screening::energiesOfTypes", count_);
  keepMarked(kept.data(), energies(), marks.data(), count_);
  Kokkos::fence();
  return kept;
}

void failIllConditioned(int64_t id, double share) {
  failObservation(orderBySize(share, id),
                  "its predictions spread too widely for its error variance, so that the analysis' condition number "
                  "would pass 1e+12; look for a blown-up member or a fill value taken for data");
}

}  // namespace Kairos::Details
