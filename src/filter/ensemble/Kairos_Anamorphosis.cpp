// Transforms copies of such variables, and brings their analysis back.
#include "ensemble/Kairos_Anamorphosis.hpp"

#include "core/Kairos_Teams.hpp"
#include "ensemble/Kairos_RankHistogram.hpp"
#include "ensemble/Kairos_Rows.hpp"

namespace Kairos::Details {
namespace {

constexpr int rowsAtOnce = onHost ? 16 : 128;

/// The length of the anomalies of `count` values.
KOKKOS_INLINE_FUNCTION double rootOfSquares(const double *values, int count) {
  double shift = 0;
  double squares = 0;
  for (int j = 0; j < count; j++) shift += (values[j] - values[0]) / count;
  for (int j = 0; j < count; j++) squares += (values[j] - values[0] - shift) * (values[j] - values[0] - shift);
  return sqrt(squares);
}

/// The way back finds the forecast's transform again, and so needs the state to be as it was.
struct AnamorphosisKernel {
  Anamorphosis::Copy copy;
  int m, statics;
  bool back;
  const double *quantiles;
  double *scratch;

  static KOKKOS_INLINE_FUNCTION int64_t rowScratch(int m) { return 3 * int64_t(m); }

  /// `forward` is the forecast's transformed value; the member m is the control.
  template <class Inverse>
  KOKKOS_INLINE_FUNCTION void pass(int64_t r, int member, double forward, const Inverse &inverse) const {
    const StateRow row(copy.state, r);
    double &transformed = static_cast<double *>(copy.transformed.data)[member * copy.rows + r];
    if (!back) transformed = forward;
    if (!back || transformed == forward || forward != forward) return;
    const double value = row.bounded(inverse(transformed));
    member < m ? row.set(member, value) : kairos_store(copy.state.control, copy.state.is_float, row.offset, value);
  }

  /// Logarithms are taken of the static members themselves.
  KOKKOS_INLINE_FUNCTION void takeStaticLogarithms(int64_t r) const {
    const StateRow row(copy.statics, r);
    const bool masked = !kairos_is_finite(row.mean(statics));
    for (int j = 0; j < statics; j++)
      StateRow(copy.transformedStatics, r).set(j, masked ? NAN : log(row[j] + copy.offset));
  }

  /// Ranks among the static members would lose the size of their spread. So their anomalies are scaled as the
  /// transform scales the spread of the forecast.
  KOKKOS_INLINE_FUNCTION void scaleStaticAnomalies(int64_t r, const double *values, const double *probits) const {
    const double spread = rootOfSquares(values, m);
    const double factor = spread > 0 ? rootOfSquares(probits, m) / spread : 0;
    const StateRow row(copy.statics, r);
    const double mean = row.mean(statics);
    for (int j = 0; j < statics; j++) StateRow(copy.transformedStatics, r).set(j, factor * (row[j] - mean));
  }

  KOKKOS_INLINE_FUNCTION void transformRow(int64_t r, double *values) const {
    const StateRow row(copy.state, r);
    const bool masked = !kairos_is_finite(row.mean(m));
    if (masked || copy.transform == Transform::Logarithm) {
      const auto inverse = [&](double logarithm) { return exp(logarithm) - copy.offset; };
      for (int j = 0; j < m + (copy.state.control != nullptr); j++)
        pass(r, j, masked ? NAN : log((j < m ? row[j] : row.control()) + copy.offset), inverse);
      if (!back && statics > 0) takeStaticLogarithms(r);
      return;
    }
    double *probits = values + 2 * m;
    for (int j = 0; j < m; j++) values[j] = row.bounded(row[j]);
    const RankHistogram histogram(m, values, copy.state.lower, copy.state.upper, quantiles, values + m, probits);
    const auto inverse = [&](double probit) { return histogram.valueAt(probit); };
    if (!back && statics > 0) scaleStaticAnomalies(r, values, probits);
    if (copy.state.control) {
      const double control = row.bounded(row.control());
      int same = 0;
      while (same < m && values[same] != control) same++;
      pass(r, m, same < m ? probits[same] : values[m] == values[2 * m - 1] ? 0 : histogram.probitOf(control), inverse);
    }
    for (int j = 0; j < m; j++) pass(r, j, probits[j], inverse);
  }

  KOKKOS_INLINE_FUNCTION void operator()(const Team &team, int slot, int64_t block) const {
    teamFor(team, rowsAtOnce, [&](int i) {
      if (block * rowsAtOnce + i < copy.rows)
        transformRow(block * rowsAtOnce + i, scratch + (int64_t(slot) * rowsAtOnce + i) * rowScratch(m));
    });
  }
};

double leastValue(const kairos_solver_field &rows, int64_t points, int m) {
  return reduce<Kokkos::Min<double>>(
      "Kairos::Anamorphosis::leastValue", points * rows.dofs, KOKKOS_LAMBDA(int64_t r) {
        const StateRow row(rows, r);
        double least = rows.control ? row.control() : INFINITY;
        for (int j = 0; j < m; j++) least = fmin(least, row[j]);
        return kairos_is_finite(row.mean(m)) ? least : INFINITY;
      });
}

void requireLogarithms(const StateField &field, const Augmentation &sizes, double offset) {
  const double ofMembers = leastValue(field.rows, field.points, sizes.members);
  const double ofStatics = sizes.statics > 0 ? leastValue(field.statics, field.points, sizes.statics) : INFINITY;
  const double least = std::min(ofMembers, ofStatics);
  if (least + offset > 0) return;
  throw Fault({least, field.firstDof},
              text("field \"", field.name, "\" has the value ", least,
                   ofStatics < ofMembers ? " in a static member" : "", ", and so no logarithm; set Variables/",
                   field.name, "/Offset above ", 0 - least, ", or take Transform: Probit"));
}

}  // namespace

Anamorphosis::Anamorphosis(const State &state, const Settings &settings, const Augmentation &sizes)
    : sizes_(sizes), fields_(state.fields()) {
  const int members = sizes.members;
  for (StateField &field : fields_) {
    const VariableSettings variable = settings.variable(field.name);
    if (variable.transform == Transform::None) continue;
    if (variable.transform == Transform::Logarithm) requireLogarithms(field, sizes, variable.offset);

    const int64_t dofs = field.rows.dofs;
    const int64_t rows = field.points * dofs;
    const auto newField = [&](int64_t columns, int isFloat) {
      const int64_t numbers = rows * columns;
      memory_.push_back(allocate<Array<double>>("Kairos::Anamorphosis::copy", isFloat ? (numbers + 1) / 2 : numbers));
      return kairos_solver_field{
          memory_.back().data(), nullptr, isFloat, dofs, dofs, 1, rows, NAN, -INFINITY, INFINITY};
    };
    Copy copy{field.rows, newField(members + 1, 0), rows, variable.transform, variable.offset};
    if (field.rows.control) copy.transformed.control = memory_.back().data() + members * rows;
    field.rows = copy.transformed;
    if (sizes.statics > 0) {
      copy.statics = field.statics;
      copy.transformedStatics = newField(sizes.statics, field.statics.is_float);
      field.statics = copy.transformedStatics;
    }
    copies_.push_back(copy);
  }
  if (copies_.empty()) return;
  std::vector<double> quantiles(2 * members + 3);
  for (size_t k = 0; k < quantiles.size(); k++) quantiles[k] = kairos_normal_quantile(double(k) / (2 * members + 2));
  quantiles_ = upload("Kairos::Anamorphosis::quantiles", quantiles);
  const int64_t slotSize = rowsAtOnce * AnamorphosisKernel::rowScratch(members);
  slots_ = teamSlots(slotSize * sizeof(double));
  scratch_ = allocate<Array<double>>("Kairos::Anamorphosis::scratch", slots_ * slotSize);
  for (const Copy &copy : copies_) run(copy, false);
}

void Anamorphosis::restore() const {
  for (const Copy &copy : copies_) run(copy, true);
}

void Anamorphosis::run(const Copy &copy, bool back) const {
  forEachTeam("Kairos::Anamorphosis::transform", slots_, (copy.rows + rowsAtOnce - 1) / rowsAtOnce,
              AnamorphosisKernel{copy, sizes_.members, sizes_.statics, back, quantiles_.data(), scratch_.data()});
}

}  // namespace Kairos::Details
