// Turns the rows of Q into batches for the solver.
#include "method/Kairos_LocalProblems.hpp"

#include "method/Kairos_FieldUpdate.hpp"
#include "method/Kairos_Flops.hpp"
#include "method/kernels/Kairos_FigureKernels.hpp"

namespace Kairos::Details {
namespace {

// These limits bound a batch's memory. It takes up to 64 bytes for each point, and 12 bytes for each entry of Q that
// is not in a stored matrix. The solvers bound their own workspace.
constexpr int64_t mostHostPoints = 1 << 19;
constexpr int64_t mostDevicePoints = 1 << 22;
constexpr int64_t entriesPerThread = 1 << 21;
constexpr int64_t mostHostEntries = 1 << 24;
constexpr int64_t mostDeviceEntries = 1 << 27;

// If a GPU is short of memory, the limit on the entries is divided by this factor until it is down to the fewest.
constexpr int64_t batchShrinkage = 8;
constexpr int64_t fewestEntries = 1 << 16;

/// Returns whether the bound 1 + ρ·trace on the condition number of T is beyond the solvers' limit, or is NaN.
bool isIllConditioned(double inflation, double trace) { return !(1 + inflation * trace <= KAIROS_CONDITION_LIMIT); }

/// Returns whether a group uses only a selection of the entries in its rows of Q.
bool selects(const Settings &settings, const TypeSet &types) {
  return settings.maxObservations || types || Reweighting::isNeeded(settings);
}

}  // namespace

int64_t ProblemSet::places() const {
  int64_t count = 0;
  for (const RowRun &run : runs) count += run.count;
  return count;
}

kairos_shape ProblemSet::shapeIn(const Task &task) const {
  kairos_shape shape = task.shapeFor(places());
  shape.dofs = dofs;
  shape.fields = fields;
  shape.may_be_single = mayBeSingle;
  shape.observations = localizer->halo().size();
  return shape;
}

bool ProblemSet::gainsFromCard(const Task &task) const {
  const int64_t entries = task.ranks.agree([&] { return localizer->expectedEntries(); });
  return cardPays(task.ranks, shapeIn(task), entries);
}

double ProblemSet::flopsIn(const Task &task) const {
  // The cost is estimated from a sample of the rows, small enough to take no time even beside a GPU's analysis. The
  // step is odd, so that it does not keep in phase with a grid whose size is a power of two.
  constexpr size_t samples = 2048;
  const std::vector<int32_t> &lengths = localizer->lengths().each();
  const int most = task.settings.maxObservations.value_or(INT32_MAX);
  const size_t step = lengths.size() / (2 * samples) * 2 + 1;
  const Augmentation &sizes = task.anomalies.sizes;
  const auto rows = double(sizes.isPlain() ? dofs : sizes.own());

  double sum = 0;
  double taken = 0;
  for (size_t i = 0; i < lengths.size(); i += step) {
    sum += flopsOfPoint(task.solver.isEigen(), task.columns(), std::min(most, lengths[i]), rows);
    taken++;
  }
  return taken > 0 ? sum / taken * double(places()) : 0;
}

bool LocalProblems::selectsAny(const Settings &settings) const {
  return std::any_of(set_.groups.begin(), set_.groups.end(),
                     [&](const TypeSet &types) { return selects(settings, types); });
}

void LocalProblems::reserve(const Task &task, const ProblemSet &set) {
  const Settings &settings = task.settings;
  set_ = set;
  shape_ = set.shapeIn(task);
  shape_.longest_row = set.localizer->lengths().longest();
  const int64_t mostBatchPoints = onHost() ? mostHostPoints : mostDevicePoints;
  const int64_t asked = settings.batchSize > 0 ? settings.batchSize : mostBatchPoints;
  shape_.points = std::clamp<int64_t>(shape_.points, 1, std::min(asked, mostBatchPoints));
  task.solver.reserve(settings, shape_, set.fieldsOnHost);

  // The search, the selection and the reweighting each hold their own list of a batch's entries. They share the budget.
  const int lists = !set.localizer->isStored() + selectsAny(settings) + Reweighting::isNeeded(settings);
  const bool onDevice = !onHost();
  const int64_t budget = onDevice ? mostDeviceEntries : std::min(entriesPerThread * shape_.threads, mostHostEntries);
  for (int64_t entries = lists > 0 ? budget / lists : INT64_MAX;; entries /= batchShrinkage) {
    try {
      planBatches(entries);
      reserveBatches(task);
      reserveHalo(task);
      return;
    } catch (const Error &error) {
      if (error.status() != KAIROS_ERROR_MEMORY || lists == 0 || !onDevice || entries <= fewestEntries) throw;
    }
  }
}

/// Cuts the runs into batches of at most so many entries. A stored Q also has rows outside the runs, which are skipped.
void LocalProblems::planBatches(int64_t mostEntries) {
  const RowLengths &lengths = set_.localizer->lengths();
  std::set<int64_t> ends{int64_t(lengths.each().size())};
  for (const RowRun &run : set_.runs) ends.insert({run.firstRow, run.firstRow + run.count});
  ends.erase(0);

  batches_.clear();
  auto run = set_.runs.begin();
  for (const Batch &batch : lengths.batches(shape_.points, mostEntries, {ends.begin(), ends.end()})) {
    while (run != set_.runs.end() && batch.first >= run->firstRow + run->count) run++;
    if (run == set_.runs.end() || batch.first < run->firstRow) continue;
    batches_.push_back({batch, run->firstPlace + batch.first - run->firstRow});
  }
}

/// Allocates the workspace for the largest of the planned batches.
void LocalProblems::reserveBatches(const Task &task) {
  const Settings &settings = task.settings;
  set_.localizer->reserve({batches_.begin(), batches_.end()});

  int64_t points = 0;
  int64_t entries = 0;
  int64_t selected = 0;
  for (const Batch &batch : batches_) {
    points = std::max(points, batch.count);
    entries = std::max(entries, batch.entries);
    selected = std::max(selected, std::min(batch.entries, batch.count * settings.maxObservations.value_or(INT32_MAX)));
  }

  sums_.reserve(points, settings.inflation.adaptive);
  if (selectsAny(settings)) selection_.reserve(points, selected);
  reweighting_.reset();
  if (Reweighting::isNeeded(settings))
    reweighting_.emplace().reserve(settings, task.labels, set_.localizer->halo(), entries);
  Details::reserve(inflation_, "Kairos::LocalProblems::inflation", points);
  if (settings.inflation.finiteSize) finiteSize_.reserve(task.columns(), points);
  Details::reserve(signal_, "Kairos::LocalProblems::signal", settings.diagnostics ? points : 0);
}

/// Allocates the arrays for the halo's observations.
void LocalProblems::reserveHalo(const Task &task) {
  Halo &halo = set_.localizer->halo();
  const kairos_normalized owned = task.screening.rows();
  inPlace_ = task.screening.places().startsWith == &halo;
  halo.reserve(Halo::sliceOf(int(owned.stride)));
  Details::reserve(haloRows_, "Kairos::LocalProblems::haloRows", inPlace_ ? 0 : halo.size() * owned.stride);
  observations_ = {inPlace_ ? owned.rows : haloRows_.data(), halo.size(), owned.stride};

  Details::reserve(energies_, "Kairos::LocalProblems::energies", halo.size());
  Details::reserve(squaredDepartures_, "Kairos::LocalProblems::departures",
                   task.settings.inflation.adaptive ? halo.size() : 0);

  eligible_.clear();
  for (const TypeSet &types : set_.groups) {
    if (!types) continue;
    Eligible &eligible = eligible_[types];
    eligible.owned = task.screening.energiesOfTypes(task.labels, *types);
    eligible.gathered = allocate<Array<double>>("Kairos::LocalProblems::eligible", halo.size());
  }
}

void LocalProblems::gather(const Task &task) {
  Halo &halo = set_.localizer->halo();
  const Screening &screening = task.screening;
  halo.gatherPlaced(screening.rows().rows, screening.places(), int(observations_.stride),
                    inPlace_ ? screening.writableRows() : haloRows_.data());
  halo.gatherRows(screening.energies(), 1, energies_.data());
  for (const auto &[types, eligible] : eligible_) halo.gatherRows(eligible.owned.data(), 1, eligible.gathered.data());
  if (reweighting_) reweighting_->gather(halo);
}

void LocalProblems::check(const Task &task, const PointFigures &figures) {
  if (task.settings.inflation.adaptive) {
    forEach("Kairos::squareDepartures", observations_.count,
            SquareDepartures{observations_, task.columns(), squaredDepartures_.data()});
  }

  // No point's trace exceeds that of the whole halo at the greatest weight. The rows are examined only if that bound is
  // too large. The margin covers the rounding of the sum, whose order is not fixed.
  constexpr double forRounding = 1.001;
  const double energy = reduce("Kairos::totalEnergy", observations_.count, TotalEnergy{energies_.data()});
  const double bound = set_.localizer->greatestWeight() * energy;
  if (!isIllConditioned(figures.greatestInflation(), forRounding * bound)) return;

  std::optional<std::pair<double, int64_t>> worst;
  for (const PlacedBatch &batch : batches_) blame(figures, batch, rowsOf(task, batch), worst);
  if (worst) failIllConditioned(worst->second, -worst->first);
}

/// Looks for the observation that adds most to ρ·trace at any ill-conditioned point of a batch. `worst` holds the
/// negated contribution and the ID of the worst so far, so that the least pair is the one to report.
void LocalProblems::blame(const PointFigures &figures, const PlacedBatch &batch, const kairos_rows &rows,
                          std::optional<std::pair<double, int64_t>> &worst) const {
  sums_.measure(rows, energies_.data());
  figures.copyInflation(inflation_.data(), batch.firstPlace, batch.count);
  const auto inflation = download(inflation_.data(), batch.count);
  const auto trace = download(sums_.trace.data(), batch.count);
  if (std::equal(inflation.begin(), inflation.end(), trace.begin(), std::not_fn(isIllConditioned))) return;

  const auto offsets = download(rows.offsets, batch.count + 1);
  const auto columns = download(rows.columns + offsets[0], batch.entries);
  const auto weights = download(rows.weights + offsets[0], batch.entries);
  const auto energies = download(energies_.data(), observations_.count);
  for (int64_t i = 0; i < batch.count; i++) {
    if (!isIllConditioned(inflation[i], trace[i])) continue;
    for (size_t e = offsets[i] - offsets[0]; e < offsets[i + 1] - offsets[0]; e++) {
      const std::pair share{-inflation[i] * weights[e] * energies[columns[e]], set_.localizer->idOf(columns[e])};
      if (!worst || share < *worst) worst = share;
    }
  }
}

int64_t LocalProblems::forBatches(const Task &task, const PointFigures &figures, int64_t first, int64_t end,
                                  const ProblemVisitor &visit, int32_t *observed) {
  const Settings &settings = task.settings;
  const InflationSettings &inflation = settings.inflation;
  const bool needsSums = inflation.adaptive || inflation.finiteSize || settings.diagnostics || selectsAny(settings) ||
                         task.solver.needsTraces() || task.anomalies.sizes.modulated;

  const int64_t total = set_.places();
  int64_t done = 0;
  int64_t unobserved = 0;
  for (const PlacedBatch &batch : batches_) {
    done += batch.count;
    if (batch.firstPlace < first || batch.firstPlace >= end) continue;
    const kairos_rows rows = rowsOf(task, batch);
    if (needsSums) {
      sums_.measure(rows, energies_.data(), inflation.adaptive ? squaredDepartures_.data() : nullptr);
    } else {
      sums_.findObserved(rows, energies_.data());
    }
    unobserved += reduce("Kairos::countUnobserved", batch.count, IsZero{sums_.used.data()});
    if (observed) copyOnDevice(observed + batch.firstPlace, sums_.used.data(), batch.count);
    const double *ofWholeRows = inflation.adaptive ? adapt(task, figures, batch.firstPlace, rows) : nullptr;

    for (const TypeSet &types : set_.groups) {
      const bool isSelected = selects(settings, types);
      kairos_batch problems = batchOf(task, isSelected ? select(task, types, rows) : rows);
      figures.copyInflation(inflation_.data(), batch.firstPlace, batch.count);
      if (sparesUnobserved(inflation, types))
        forEach("Kairos::spareUnobserved", problems.points, SpareUnobserved{problems.used, inflation_.data()});
      if (inflation.finiteSize)
        problems.inflation = ofWholeRows && !isSelected ? ofWholeRows : finiteSize_.inflationOf(problems);
      visit(types, batch.firstPlace, problems);
    }

    if (task.progress && !(*task.progress)(done, total)) fail(KAIROS_ERROR_CALLBACK, "the analysis was interrupted");
  }
  return unobserved;
}

/// Returns a batch's rows of Q, reweighted if the settings ask for that.
kairos_rows LocalProblems::rowsOf(const Task &task, const Batch &batch) const {
  const Timings::Timer timer(task.timings, Phase::Localize);
  const kairos_rows rows = set_.localizer->rows(batch);
  return reweighting_ ? reweighting_->apply(rows, energies_.data()) : rows;
}

/// Finds the next cycle's inflation from the whole rows, before any selection. Returns the inflation that these rows
/// get in this cycle.
const double *LocalProblems::adapt(const Task &task, const PointFigures &figures, int64_t first,
                                   const kairos_rows &rows) const {
  const InflationSettings &inflation = task.settings.inflation;
  const kairos_batch whole = batchOf(task, rows);
  figures.copyInflation(inflation_.data(), first, rows.count);
  const double *applied = inflation.finiteSize ? finiteSize_.inflationOf(whole) : whole.inflation;
  forEach("Kairos::adaptInflation", whole.points,
          AdaptInflation{AdaptiveInflation(inflation), whole.inflation, applied, sums_.trace.data(),
                         sums_.moments.data(), figures.nextInflation.data() + first});
  return applied;
}

/// Returns a group's selection from the rows, and leaves the sums of that selection in `sums_`. The group of all types
/// always comes first, so the sums of the whole rows are still there for it.
kairos_rows LocalProblems::select(const Task &task, const TypeSet &types, kairos_rows rows) {
  const double *eligible = (types ? eligible_.at(types).gathered : energies_).data();
  if (types) sums_.measure(rows, eligible);
  rows = selection_.select(rows, eligible, sums_.used.data(), task.settings.maxObservations.value_or(INT32_MAX));
  sums_.measure(rows, energies_.data());
  return rows;
}

/// Describes some rows of Q to the solver. The batch has no fields yet.
kairos_batch LocalProblems::batchOf(const Task &task, const kairos_rows &rows) const {
  kairos_batch points{};
  points.points = rows.count;
  points.relaxation = relaxationOf(task.settings.inflation);
  points.observations = observations_;
  points.offsets = rows.offsets;
  points.columns = rows.columns;
  points.weights = rows.weights;
  points.inflation = inflation_.data();
  points.trace = sums_.trace.data();
  points.used = sums_.used.data();
  points.signal = task.settings.diagnostics ? signal_.data() : nullptr;
  return points;
}

}  // namespace Kairos::Details
