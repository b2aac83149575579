#include "analysis/Kairos_Letkf.hpp"

namespace Kairos::Details {
namespace {

// A batch costs up to 64 bytes a point, and 12 for each entry that is not in a stored Q. The solvers bound their own.
constexpr int64_t mostBatchPoints = onHost ? 1 << 19 : 1 << 22;
constexpr int64_t entriesPerThread = 1 << 21, mostHostEntries = 1 << 24, mostDeviceEntries = 1 << 25;
constexpr int64_t fewestEntries = 1 << 16;  // where memory is short

KOKKOS_INLINE_FUNCTION bool isIllConditioned(double inflation, double trace) {
  return !(1 + inflation * trace <= KAIROS_CONDITION_LIMIT);
}

bool selects(const Task &task, const TypeSet &types) {
  return task.settings.maxObservations || types || task.listed || Reweighting::isNeeded(task.settings);
}

bool selectsAny(const Task &task) {
  return std::any_of(task.groups.begin(), task.groups.end(),
                     [&](const auto &group) { return selects(task, group.first); });
}

double totalEnergy(const double *energies, int64_t count) {
  return reduce<Kokkos::Sum<double>>(
      "Kairos::totalEnergy", count, KOKKOS_LAMBDA(int64_t k) { return energies[k] > 0 ? energies[k] : 0; });
}

void squareDepartures(double *squares, const kairos_normalized &observations, int members) {
  forEach(
      "Kairos::squareDepartures", observations.count, KOKKOS_LAMBDA(int64_t k) {
        const double delta = observations.rows[k * observations.stride + members];
        squares[k] = delta * delta;
      });
}

/// ρ of the points from `first` on, or of those among them that are listed.
void findInflation(double *into, const Task &task, int64_t first, const int32_t *listed, int64_t count) {
  const double *given = task.inflation, general = task.settings.inflation.multiplicative;
  forEach(
      "Kairos::findInflation", count,
      KOKKOS_LAMBDA(int64_t i) { into[i] = given ? given[first + (listed ? listed[i] : i)] : general; });
}

void adaptInflation(const Task &task, const Batch &batch, const RowSums &sums, const kairos_batch &whole,
                    const double *applied) {
  const AdaptiveInflation adaptive(task.settings.inflation);
  const double *trace = sums.trace.data(), *moments = sums.moments.data(), *before = whole.inflation;
  double *next = task.nextInflation.data() + batch.first;
  forEach(
      "Kairos::adaptInflation", batch.count, KOKKOS_LAMBDA(int64_t i) {
        next[i] = adaptive.next(before[i], applied[i], moments[2 * i], trace[i], moments[2 * i + 1]);
      });
}

/// What was learnt from other types is not for a variable that none of its own reach.
void spareUnobserved(double *inflation, const int32_t *used, int64_t count) {
  forEach(
      "Kairos::spareUnobserved", count, KOKKOS_LAMBDA(int64_t i) {
        if (used[i] == 0) inflation[i] = 1;
      });
}

int64_t countUnobserved(const int32_t *used, int64_t count) {
  return countIf(
      "Kairos::countUnobserved", count, KOKKOS_LAMBDA(int64_t i) { return used[i] == 0; });
}

/// Cuts the batch wherever a field starts or ends, so that the solver sees the same fields at all its points. Returns
/// the number of masked rows.
int64_t updateFields(const Task &task, const std::vector<StateField> &all, int64_t first, const kairos_batch &batch) {
  int64_t masked = 0;
  for (const FieldRun &run : runsOfFields(all, first, first + batch.points)) {
    kairos_batch part = partOf(batch, run.first - first, run.count);
    part.fields = run.fields.data();
    part.field_count = int(run.fields.size());
    part.precision = precisionFor(task.settings, run.sources);
    if (!run.fields.empty()) masked += task.solver.update(part);
    if (run.fields.empty()) part.signal = nullptr;
    if (task.record) task.record->note(run.first, part.points, part, 1);
  }
  return masked;
}

/// At the place `first` in the weights.
void keepWeights(const Task &task, const Weights &weights, int64_t first, const kairos_batch &batch) {
  task.solver.findWeights(batch, task.members,
                          weights.transforms.data() + first * TransformArray::sizeOfOne(weights.members));
  double *inflation = weights.inflation.data() + first;
  int32_t *used = weights.used.data() + first;
  forEach(
      "Kairos::keepWeights", batch.points,
      KOKKOS_LAMBDA(int64_t i) { inflation[i] = batch.inflation[i], used[i] = batch.used[i]; });
}

}  // namespace

void Letkf::reserve(const Task &task, int card) {
  const int64_t asked = task.settings.batchSize > 0 ? task.settings.batchSize : mostBatchPoints;
  kairos_shape shape = task.shape();
  shape.points = std::clamp<int64_t>(task.points, 1, std::min(asked, mostBatchPoints));
  task.solver.reserve(task.settings, card, shape, task.fieldsOnHost);

  const int lists = !task.localizer->isStored() + selectsAny(task) + Reweighting::isNeeded(task.settings);
  const bool onDevice = !onHost || card != noCard;
  const int64_t budget = onDevice ? mostDeviceEntries : std::min(entriesPerThread * shape.threads, mostHostEntries);
  for (int64_t entries = lists > 0 ? budget / lists : INT64_MAX;; entries /= 8) {
    try {
      reserveBatches(task, card, shape.points, entries);
      return reserveHalo(task);
    } catch (const Error &error) {
      if (error.status() != KAIROS_ERROR_MEMORY || lists == 0 || !onDevice || entries <= fewestEntries) throw;
    }
  }
}

void Letkf::reserveBatches(const Task &task, int card, int64_t mostPoints, int64_t mostEntries) {
  batches_ = task.localizer->lengths().batches(mostPoints, mostEntries, task.batchEnds);
  card_ = task.localizer->reserve(task.readsRows() ? noCard : card, batches_);
  int64_t points = 0, entries = 0, selected = 0;
  for (const Batch &batch : batches_) {
    points = std::max(points, batch.count), entries = std::max(entries, batch.entries);
    selected =
        std::max(selected, std::min(batch.entries, batch.count * task.settings.maxObservations.value_or(INT32_MAX)));
  }
  sums_.reserve(card_, points, task.settings.inflation.adaptive);
  if (selectsAny(task)) selection_.reserve(card_, points, selected);
  reweighting_.reset();
  if (Reweighting::isNeeded(task.settings))
    reweighting_.emplace().reserve(task.settings, task.labels, task.localizer->halo(), card_, entries);
  Details::reserve(inflation_, "Kairos::Letkf::inflation", points);
  if (task.settings.inflation.finiteSize) finiteSize_.reserve(task.members.analysed, points);
  Details::reserve(signal_, "Kairos::Letkf::signal", task.record ? points : 0);
  Details::reserve(listed_, "Kairos::Letkf::listed", task.listed ? points : 0);
  hostListed_.reserve(task.listed ? points : 0);
}

void Letkf::HaloValues::reserve(int card, int64_t count, bool needsArray) {
  Details::reserve(gathered, "Kairos::Letkf::haloValues", needsArray ? count : 0);
  onCard.reserve(card, "Kairos::Letkf::haloValues", card == noCard ? 0 : count);
  values = gathered.data();
}

void Letkf::reserveHalo(const Task &task) {
  Halo &halo = task.localizer->halo();
  const kairos_normalized owned = task.screening.rows();
  const bool inPlace = inPlace_ = task.screening.places().startsWithHalo && !task.isOfSites;
  halo.reserve(Halo::sliceOf(int(owned.stride)));
  Details::reserve(haloRows_, "Kairos::Letkf::haloRows", inPlace ? 0 : halo.size() * owned.stride);
  observations_ = {inPlace ? owned.rows : haloRows_.data(), halo.size(), owned.stride};
  energies_.reserve(card_, halo.size(), true);
  departures_.reserve(card_, task.settings.inflation.adaptive ? halo.size() : 0, true);
  eligible_.clear();
  for (const auto &[types, group] : task.groups) {
    if (!types) continue;
    HaloValues &eligible = eligible_[types];
    eligible.owned = task.screening.energiesOfTypes(task.labels, *types);
    eligible.reserve(card_, halo.size(), true);
  }
}

void Letkf::gather(const Task &task) {
  Halo &halo = task.localizer->halo();
  const kairos_normalized owned = task.screening.rows();
  halo.gatherPlaced(owned.rows, inPlace_ ? task.screening.places() : RowPlaces(), int(owned.stride),
                    inPlace_ ? task.screening.writableRows() : haloRows_.data());
  halo.gatherRows(task.screening.energies(), 1, energies_.values);
  for (const auto &[types, eligible] : eligible_) halo.gatherRows(eligible.owned.data(), 1, eligible.values);
  if (reweighting_) reweighting_->gather(halo);
}

void Letkf::check(const Task &task) {
  const auto bring = [&](HaloValues &some) { some.besideRows = some.onCard.reach(some.values, observations_.count); };
  bring(energies_);
  if (reweighting_) reweighting_->bringToCard();
  for (auto &[types, eligible] : eligible_) bring(eligible);
  if (task.settings.inflation.adaptive) {
    squareDepartures(departures_.gathered.data(), observations_, task.members.analysed);
    bring(departures_);
  }

  // No trace is above that of the whole halo at the greatest weight. Only if that is too much are the rows looked at.
  const double bound = task.localizer->greatestWeight() * totalEnergy(energies_.values, observations_.count);
  if (!isIllConditioned(greatestInflation(task), 1.001 * bound)) return;
  std::optional<std::pair<double, int64_t>> worst;
  for (const Batch &batch : batches_) blame(task, batch, rowsOf(task, batch), worst);
  if (worst) failIllConditioned(worst->second, -worst->first);
}

/// Updates `worst`: minus the greatest share of an ill-conditioned point's trace, and the ID that has it.
void Letkf::blame(const Task &task, const Batch &batch, const kairos_rows &rows,
                  std::optional<std::pair<double, int64_t>> &worst) const {
  sums_.measure(rows, energies_.besideRows);
  findInflation(inflation_.data(), task, batch.first, nullptr, batch.count);
  const auto inflation = download(inflation_.data(), batch.count), trace = download(sums_.trace.data(), batch.count);
  if (std::equal(inflation.begin(), inflation.end(), trace.begin(), std::not_fn(isIllConditioned))) return;
  const auto offsets = download(card_, rows.offsets, batch.count + 1);
  const auto columns = download(card_, rows.columns + offsets[0], batch.entries);
  const auto weights = download(card_, rows.weights + offsets[0], batch.entries);
  const auto energies = download(energies_.values, observations_.count);
  for (int64_t i = 0; i < batch.count; i++) {
    if (!isIllConditioned(inflation[i], trace[i])) continue;
    for (size_t e = offsets[i] - offsets[0]; e < offsets[i + 1] - offsets[0]; e++) {
      const std::pair share{-inflation[i] * weights[e] * energies[columns[e]], task.localizer->idOf(columns[e])};
      if (!worst || share < *worst) worst = share;
    }
  }
}

Tally Letkf::solve(const Task &task) { return solveRange(task, 0, task.points, nullptr); }

Tally Letkf::solveRange(const Task &task, int64_t first, int64_t end, int32_t *used) {
  const InflationSettings &inflation = task.settings.inflation;
  const bool adapts = inflation.adaptive;
  const bool needsSums = adapts || inflation.finiteSize || task.record || selectsAny(task) || task.solver.needsTraces();
  Tally tally;
  for (const Batch &batch : batches_) {
    if (batch.first < first || batch.first >= end) continue;
    const kairos_rows rows = rowsOf(task, batch);
    needsSums ? sums_.measure(rows, energies_.besideRows, adapts ? departures_.besideRows : nullptr)
              : sums_.findObserved(rows, energies_.besideRows);
    tally.unobservedPoints += countUnobserved(sums_.used.data(), batch.count);
    if (used) copyOnDevice(used + batch.first - first, sums_.used.data(), batch.count);
    const double *ofWholeRows = adapts ? adapt(task, batch, rows) : nullptr;

    const Wanted wanted = wantedIn(task, batch);
    for (const auto &[types, group] : task.groups) {
      kairos_batch points = batchOf(task, selects(task, types) ? select(task, types, wanted, rows) : rows);
      findInflation(inflation_.data(), task, batch.first, wanted.listed, wanted.count);
      if (types && adapts && inflation.damping < 1) spareUnobserved(inflation_.data(), points.used, points.points);
      if (inflation.finiteSize)
        points.inflation = ofWholeRows && !selects(task, types) ? ofWholeRows : finiteSize_.inflationOf(points);
      points.precision = precisionFor(task.settings, group.served);
      if (group.weights) keepWeights(task, *group.weights, wanted.first - first, points);
      if (group.weights && task.record) task.record->note(wanted.first, points.points, points, 1);
      if (!group.weights)
        tally.maskedRows +=
            group.take ? group.take(batch.first, points) : updateFields(task, group.fields, batch.first, points);
    }
    if (task.progress && !(*task.progress)(batch.first + batch.count, task.points))
      fail(KAIROS_ERROR_CALLBACK, "the analysis was interrupted");
  }
  return tally;
}

kairos_rows Letkf::rowsOf(const Task &task, const Batch &batch) const {
  const Timings::Timer timer(task.timings, Phase::Localize);
  const kairos_rows rows = task.localizer->rows(batch);
  return reweighting_ ? reweighting_->apply(rows, energies_.besideRows) : rows;
}

Letkf::Wanted Letkf::wantedIn(const Task &task, const Batch &batch) {
  if (!task.listed) return {batch.first, batch.count, nullptr};
  const auto begin = std::lower_bound(task.listed->begin(), task.listed->end(), batch.first);
  hostListed_.assign(begin, std::lower_bound(begin, task.listed->end(), batch.first + batch.count));
  for (int32_t &point : hostListed_) point -= int32_t(batch.first);
  copyToDevice(listed_.data(), hostListed_.data(), hostListed_.size());
  return {begin - task.listed->begin(), int64_t(hostListed_.size()), listed_.data()};
}

/// Returns the inflation that the whole rows get.
const double *Letkf::adapt(const Task &task, const Batch &batch, const kairos_rows &rows) const {
  const kairos_batch whole = batchOf(task, rows);
  findInflation(inflation_.data(), task, batch.first, nullptr, batch.count);
  const double *applied = task.settings.inflation.finiteSize ? finiteSize_.inflationOf(whole) : whole.inflation;
  adaptInflation(task, batch, sums_, whole, applied);
  return applied;
}

/// The group of all types comes first, and so finds the sums of the whole rows still there.
kairos_rows Letkf::select(const Task &task, const TypeSet &types, const Wanted &wanted, kairos_rows rows) const {
  const double *eligible = (types ? eligible_.at(types) : energies_).besideRows;
  if (types) sums_.measure(rows, eligible);
  rows = selection_.select(rows, eligible, sums_.used.data(), task.settings.maxObservations.value_or(INT32_MAX),
                           wanted.listed, wanted.count);
  sums_.measure(rows, energies_.besideRows);
  return rows;
}

kairos_batch Letkf::batchOf(const Task &task, const kairos_rows &rows) const {
  kairos_batch points{};
  points.points = rows.count;
  points.relaxation = relaxationOf(task.settings.inflation);
  points.observations = observations_;
  points.offsets = rows.offsets, points.columns = rows.columns, points.weights = rows.weights;
  points.residence = task.fieldsOnHost ? KAIROS_FIELDS_ON_HOST
                     : card_ != noCard ? KAIROS_ROWS_ON_DEVICE
                                       : KAIROS_ALL_ON_HOST;
  points.inflation = inflation_.data(), points.trace = sums_.trace.data(), points.used = sums_.used.data();
  points.signal = task.record ? signal_.data() : nullptr;
  return points;
}

}  // namespace Kairos::Details
