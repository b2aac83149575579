// Takes the blocks in turn, and carries the references' figures to the points.
#include "method/Kairos_OnLattice.hpp"

#include "method/Kairos_Flops.hpp"

namespace Kairos::Details {
namespace {

// The references' weights get this much memory, or a share of what the fields take if that is more. A lattice that
// would then be solved many times over gets up to the last.
constexpr int64_t leastLatticeBytes = int64_t(onHost ? 48 : 512) << 20;
constexpr int64_t fieldsPerLatticeByte = 8;
constexpr int64_t mostLatticeBytes = int64_t(1) << 30;

constexpr int64_t numbersInTile = 1 << 22, mostTilePoints = 2048;

/// The linear interpolation of figures, for the points of one column.
class CellCorners {
 public:
  KOKKOS_INLINE_FUNCTION CellCorners(const kairos_stencils &stencils, int64_t column) : stencils_(stencils) {
    kairos_find_terms(&stencils, KAIROS_LINEAR, column, &terms_);
  }

  /// Calls visit(reference, coefficient) for each corner that counts at a listed point.
  template <class Visit>
  KOKKOS_INLINE_FUNCTION void forEachAt(int32_t listed, const Visit &visit) const {
    const double share = stencils_.upward[listed];
    for (int above = 0; above < (share > 0 ? 2 : 1); above++) {
      for (int t = 0; t < terms_.count; t++) {
        visit(stencils_.references[kairos_key_of(&stencils_, terms_.nodes[t], stencils_.layer_of[listed] + above)],
              terms_.coefficients[t] * (above ? share : 1 - share));
      }
    }
  }

 private:
  const kairos_stencils &stencils_;
  kairos_horizontal_terms terms_;
};

/// Finds one group's `used` and ρ at the points of a column.
struct GroupFigureKernel {
  kairos_stencils stencils;
  int64_t firstColumn;
  const int32_t *usedAtReferences;
  const double *givenInflation;  // by point; or null
  double general;
  bool sparesUnobserved;
  int32_t *used;
  double *inflation;

  KOKKOS_INLINE_FUNCTION void operator()(int64_t c) const {
    const CellCorners corners(stencils, firstColumn + c);
    for (int32_t i = stencils.column_starts[firstColumn + c]; i < stencils.column_starts[firstColumn + c + 1]; i++) {
      int32_t any = 0;
      corners.forEachAt(i, [&](int32_t r, double) { any |= usedAtReferences[r] > 0; });
      used[i] = any;
      inflation[i] = sparesUnobserved && !any ? 1 : givenInflation ? givenInflation[stencils.points[i]] : general;
    }
  }
};

/// Finds the figures of a column's points that are of all types, and returns how many have no observations.
struct PointFigureKernel {
  /// The arrays of a PointFigures; null where it has none.
  struct Arrays {
    explicit Arrays(const PointFigures &figures) : inflation(figures.inflation), next(figures.nextInflation.data()) {
      if (!figures.record) return;
      used = figures.record->used.data();
      signal = figures.record->signal.data();
      applied = figures.record->inflation.data();
    }
    const double *inflation;
    double *next, *signal = nullptr, *applied = nullptr;
    int32_t *used = nullptr;
  };

  kairos_stencils stencils;
  int64_t firstColumn;
  const int32_t *observed;
  Arrays references, points;
  bool adapts, records, raisesInflation;
  AdaptiveInflation adaptive;

  KOKKOS_INLINE_FUNCTION int64_t operator()(int64_t c) const {
    const CellCorners corners(stencils, firstColumn + c);
    int64_t unobserved = 0;
    for (int32_t i = stencils.column_starts[firstColumn + c]; i < stencils.column_starts[firstColumn + c + 1]; i++) {
      bool isObserved = false;
      double used = 0;
      double signal = 0;
      double applied = 0;
      double change = 0;
      corners.forEachAt(i, [&](int32_t r, double coefficient) {
        isObserved |= observed[r] > 0;
        if (adapts) change += coefficient * (references.next[r] - references.inflation[r]);
        if (!records) return;
        used += coefficient * references.used[r];
        signal += coefficient * references.signal[r];
        applied += coefficient * references.applied[r];
      });
      unobserved += !isObserved;

      // A point's ρ changes as its references' do. Its entries start as its own ρ.
      const int32_t point = stencils.points[i];
      if (change != 0) points.next[point] = adaptive.bounded(points.next[point] + change);
      if (!records) continue;
      points.used[point] = used > 0 && used < 1 ? 1 : int32_t(round(used));
      points.signal[point] = signal;
      if (raisesInflation) points.applied[point] = applied;
    }
    return unobserved;
  }
};

void enterReferences(int32_t *table, const int64_t *keys, int64_t first, int64_t count) {
  forEach(
      "Kairos::OnLattice::enter", count, KOKKOS_LAMBDA(int64_t i) { table[keys[first + i]] = int32_t(first + i); });
}

}  // namespace

LatticeLimits OnLattice::limitsFor(const Settings &settings, const Anomalies &anomalies, const Use &use) {
  const Augmentation &sizes = anomalies.sizes;
  int64_t fieldBytes = 0;
  int64_t mostDofs = 1;
  for (const auto &[types, fields] : use.updatedFields() ? *use.updatedFields() : FieldGroups()) {
    for (const FieldRun &run : runsOfFields(fields, 0, INT32_MAX)) {
      int64_t dofs = 0;
      for (const StateField *field : run.fields) dofs += field->rows.dofs;
      mostDofs = std::max(mostDofs, dofs);
    }
    for (const StateField &field : fields)
      fieldBytes += field.points * field.rows.dofs * sizes.inputs() *
                    int64_t(field.rows.is_float ? sizeof(float) : sizeof(double));
  }

  const size_t slotBytes = FieldInterpolation::serves(use) ? FieldInterpolation::slotBytes(settings, anomalies, use)
                                                           : WeightInterpolation::slotBytes(anomalies);
  const auto bytes = int64_t(slotBytes * use.groups().size());
  const int64_t references = std::max(leastLatticeBytes, fieldBytes / fieldsPerLatticeByte) / bytes;
  const int64_t tilePoints =
      std::clamp<int64_t>(numbersInTile / mostDofs / (sizes.inputs() + sizes.members), 1, mostTilePoints);
  // A Batch Size also bounds the references that are held, unless a single tile needs more.
  if (settings.batchSize > 0) return {std::min<int64_t>(references, settings.batchSize), 0, tilePoints};
  return {references, mostLatticeBytes / bytes, tilePoints};
}

OnLattice &OnLattice::with(Localizer &localizer, const References &references, const Places &given) {
  localizer_ = &localizer;
  references_ = &references;
  given_ = &given;
  return *this;
}

ProblemSet OnLattice::problemsOf(const Job &job) const {
  const Augmentation &sizes = job.task.anomalies.sizes;
  ProblemSet set{localizer_, {}, job.use.groups(), WeightFinder::dofsFor(sizes)};
  set.othersReadRows = WeightFinder::readsRows(sizes) || job.use.readsRows();
  set.mayBeSingle = precisionFor(job.task.settings, job.use) != KAIROS_DOUBLE_ONLY;
  for (const References::Block &block : references_->blocks())
    set.runs.push_back({block.firstReference, block.references, block.firstReference});
  return set;
}

void OnLattice::reserve(const Job &job, int card) {
  const int64_t count = references_->count();
  problems_.reserve(job.task, problemsOf(job), card);
  finder_.reserve(job.task, problems_.shape().points, false);
  interpolation_ = FieldInterpolation::serves(job.use) ? static_cast<Interpolation *>(&ofFields_) : &ofWeights_;
  interpolation_->reserve(job, *references_);
  Details::reserve(table_, "Kairos::OnLattice::table", references_->tableSize());

  Details::reserve(inflation_, "Kairos::OnLattice::inflation", count);
  fill("Kairos::OnLattice::inflation", inflation_.data(), count, job.figures.general);
  figures_.emplace(job.task.settings, count, inflation_.data());
  Details::reserve(observed_, "Kairos::OnLattice::observed", count);
  used_.clear();
  for (const TypeSet &types : job.use.groups())
    used_[types] = allocate<Array<int32_t>>("Kairos::OnLattice::used", count);
  Details::reserve(pointUsed_, "Kairos::OnLattice::used", references_->points());
  Details::reserve(pointInflation_, "Kairos::OnLattice::inflation", references_->points());
}

void OnLattice::gather(const Job &job) {
  const Ranks &ranks = job.task.ranks;
  const PointFigures &points = job.figures;
  if (ranks.any(points.inflation)) {
    const std::vector<double> own = ranks.agree([&] {
      return points.inflation ? download(points.inflation, points.count) : std::vector(points.count, points.general);
    });
    const std::vector<double> nearest = references_->ofNearest(ranks, *given_, own);
    copyToDevice(inflation_.data(), nearest.data(), nearest.size());
  }
  problems_.gather(job.task);
}

void OnLattice::solveReferences(const Job &job, const References::Block &block) {
  const auto visit = [&](const TypeSet &group, int64_t first, kairos_batch batch) {
    batch.precision = precisionFor(job.task.settings, job.use);
    copyOnDevice(used_.at(group).data() + first, batch.used, batch.points);
    finder_.find(job.task, batch, [&](int64_t offset, const kairos_batch &piece, const double *weights) {
      interpolation_->keep(group, first + offset, piece.points, weights);
    });
    if (figures_->record) figures_->record->note(first, batch.points, batch, 1);
  };
  problems_.forBatches(job.task, *figures_, block.firstReference, block.firstReference + block.references, visit,
                       observed_.data());
  enterReferences(table_.data(), references_->keys(), block.firstReference, block.references);
}

Tally OnLattice::solve(const Job &job) {
  const InflationSettings &inflation = job.task.settings.inflation;
  const PointFigures &points = job.figures;
  kairos_stencils stencils = references_->stencils();
  stencils.references = table_.data();
  Tally tally;
  for (const References::Block &block : references_->blocks()) {
    solveReferences(job, block);

    const int64_t firstColumn = references_->tileColumns()[block.firstTile];
    const int64_t columns = references_->tileColumns()[block.firstTile + block.tiles] - firstColumn;
    tally.unobservedPoints +=
        countIf("Kairos::OnLattice::figures", columns,
                PointFigureKernel{stencils, firstColumn, observed_.data(), PointFigureKernel::Arrays(*figures_),
                                  PointFigureKernel::Arrays(points), inflation.adaptive, points.record.has_value(),
                                  inflation.finiteSize, AdaptiveInflation(inflation)});

    for (const auto &[group, used] : used_) {
      forEach("Kairos::OnLattice::used", columns,
              GroupFigureKernel{stencils, firstColumn, used.data(), points.inflation, points.general,
                                sparesUnobserved(inflation, group), pointUsed_.data(), pointInflation_.data()},
              64);
      tally.maskedRows +=
          interpolation_->deliver(job, group, {block, stencils, pointUsed_.data(), pointInflation_.data()});
    }
  }
  return tally;
}

double OnLattice::flops(const Job &job) const {
  const double interpolating =
      2.0 * KAIROS_STENCIL * double(job.task.anomalies.weightShape().size()) * double(references_->points());
  return problemsOf(job).flopsIn(job.task) + interpolating + flopsOfApplying(job.task.anomalies, job.use);
}

Array<double> OnLattice::sumAtPlaces(const Job &job, const Array<double> &values, int width) const {
  const Ranks &ranks = job.task.ranks;
  const auto own = ranks.agree([&] { return download(values.data(), values.size()); });
  const std::vector<double> sums = references_->sumOverPoints(ranks, own, width);
  return ranks.agree([&] { return upload("Kairos::OnLattice::sums", sums); });
}

void OnLattice::forProblems(const Job &job, const ProblemVisitor &visit) {
  problems_.forBatches(job.task, *figures_, 0, references_->count(), visit);
}

}  // namespace Kairos::Details
