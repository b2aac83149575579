// Tests how a C++ filter is told about its problem: by coordinates or by a Q, with labels, and in any order.
#include <Teuchos_XMLParameterListCoreHelpers.hpp>

#include "core/Kairos_TpetraAccess.hpp"
#include "filter/fixture.hpp"
#include "localization/Kairos_GeometricLocalizer.hpp"

namespace {

using Kairos::Filter;
using Kairos::parseParameters;

MultiVector placesOf(const MapPtr &map, const double *whole) { return vectorOf(map, whole, 2, 2, 1); }

MultiVector analysisBy(Filter &filter, const Fixture &f) {
  MultiVector ensemble = f.ensemble();
  filter.analyze(ensemble, f.predicted(), f.values, f.variances);
  return ensemble;
}

void locate(Filter &filter, const Fixture &f) {
  filter.setPoints(placesOf(f.points, f.p.coordinates));
  filter.setObservationSites(placesOf(f.sites, f.p.sites));
}

bool sameBits(const MultiVector &a, const MultiVector &b) {
  bool same = true;
  for (size_t j = 0; j < a.getNumVectors(); j++)
    same &= difference(a.getData(j).get(), b.getData(j).get(), int64_t(a.getLocalLength())) == 0;
  return same;
}

void coordinatesInPlaceOfQ() {
  const Fixture f;
  const auto parameters = parseParameters(PLANE);
  Filter geometric(parameters);
  Filter stored(parameters);
  expectError([&] { geometric.setPointCutoffs({}); }, KAIROS_ERROR_ARGUMENT, "call setPoints first");
  locate(geometric, f);
  stored.setLocalization(f.built(*parameters));
  f.expect(analysisBy(geometric, f), weighted(f.q), "from coordinates");
  CHECK(sameBits(analysisBy(geometric, f), analysisBy(stored, f)), "buildLocalization is the same, written out");

  geometric.setPointCutoffs(std::vector<double>(size_t(Kairos::Details::localSize(*f.points)), 5));
  f.expect(analysisBy(geometric, f), weighted(plane_weights(&f.p, 5)), "cutoffs per point");
  geometric.setLocalization(insertedQ(f, f.q[0]));
  f.expect(analysisBy(geometric, f), weighted(f.q), "the caller's Q in their place");
  geometric.setObservationSites(placesOf(dealt(53, 1, 1, 0), numbers(2 * 53)));
  expectError([&] { analysisBy(geometric, f); }, KAIROS_ERROR_ARGUMENT, "the map of their sites");
}

void labelsServeQAndTheFilterApart() {
  const Fixture f;
  const auto parameters = parseParameters(PLANE "Observation Types: {radar: {Cutoff: 1}, buoy: {Monitor: true}}");
  Kairos::LocalizationOptions options;
  options.labels.typeNames = {"sonde", "radar", "buoy"};
  for (const int64_t index : Kairos::Details::globalIndices(*f.sites))
    options.labels.types.push_back(int32_t(index / spacing % 3));
  double *q = plane_weights(&f.p, 3);
  const double *narrow = plane_weights(&f.p, 1);
  for (int e = 0; e < 41 * 53; e++) q[e] = e % 53 % 3 == 0 ? q[e] : e % 53 % 3 == 1 ? narrow[e] : 0;

  const MultiVector points = placesOf(f.points, f.p.coordinates);
  const MultiVector sites = placesOf(f.sites, f.p.sites);
  expectError([&] { Kairos::buildLocalization(points, sites, *parameters); }, KAIROS_ERROR_PARAMETER, "type radar");
  Filter filter(parameters);
  filter.setLocalization(Kairos::buildLocalization(points, sites, *parameters, options));
  expectError([&] { analysisBy(filter, f); }, KAIROS_ERROR_PARAMETER, "type buoy");
  filter.setObservationLabels(options.labels);
  f.expect(analysisBy(filter, f), weighted(q), "with Q");
  CHECK(filter.count(KAIROS_COUNT_MONITORED) == 17, "with Q");

  locate(filter, f);
  filter.setObservationLabels(options.labels);
  f.expect(analysisBy(filter, f), weighted(q), "with the sites");
}

void aNewCutoffNeedsANewQ() {
  const Fixture f;
  const auto narrow = parseParameters(PLANE);
  const auto wide = parseParameters("Localization: {Geometry: Cartesian, Cutoff: 6}");
  const double *wideQ = plane_weights(&f.p, 6);
  Filter filter(narrow);
  locate(filter, f);
  f.expect(analysisBy(filter, f), weighted(f.q), "the first cutoff");
  filter.setParameterList(wide);
  f.expect(analysisBy(filter, f), weighted(wideQ), "a new cutoff on the coordinates");

  filter.setLocalization(f.built(*narrow));
  f.expect(analysisBy(filter, f), weighted(f.q), "a Q is used as given");
  filter.setParameterList(parseParameters("Inflation: {Multiplicative: 1.5}"));
  f.expect(analysisBy(filter, f), weighted(f.q, 1.5), "settings without a cutoff");
  filter.setParameterList(narrow);
  expectError([&] { analysisBy(filter, f); }, KAIROS_ERROR_PARAMETER, "have changed since Q was given");
  filter.setLocalization(Teuchos::null);
  f.expect(analysisBy(filter, f), weighted(f.q), "the coordinates again");

  filter.setLocalization(f.built(*narrow));
  filter.setParameterList(wide);
  filter.setLocalization(f.built(*wide));
  f.expect(analysisBy(filter, f), weighted(wideQ), "the Q of the new settings");
}

/// Returns a copy of a map in which the last rank's first two entries have changed places.
MapPtr swapped(const MapPtr &map, int dofs) {
  const std::vector<int64_t> indices = Kairos::Details::globalIndices(*map);
  std::vector<Global> mine(indices.begin(), indices.end());
  if (rank == ranks - 1) std::swap_ranges(mine.begin(), mine.begin() + dofs, mine.begin() + dofs);
  return Teuchos::rcp(new Map(map->getGlobalNumElements(), mine.data(), int(mine.size()), 0, map->getComm()));
}

void mapsInAnotherOrderAreRefused() {
  const Fixture f;
  const auto refused = [](const auto &call) { expectError(call, KAIROS_ERROR_ARGUMENT, "not in the order of"); };
  Filter filter(parseParameters(PLANE));
  filter.setLocalization(f.built(*parseParameters(PLANE)));
  const MapPtr points = swapped(f.points, 1);
  const MapPtr rows = swapped(f.rows, 2);
  MultiVector ensemble = f.ensemble();
  MultiVector other = vectorOf(rows, f.p.ensemble, 7, 1, f.p.rows);
  MultiVector predicted = f.predicted();
  const Kairos::ObservationView observations = Kairos::viewOf(predicted, f.values, f.variances);
  refused([&] { filter.analyze(other, predicted, f.values, f.variances); });
  refused([&] { Kairos::viewOf(other, f.points); });
  refused([&] { filter.analyze(Kairos::viewOf(other, points), observations); });
  refused([&] { filter.computeTransforms(points, 7, observations); });
  refused([&] { filter.computeTransforms(f.points, 7, observations).apply(Kairos::viewOf(other, points)); });
  MultiVector center(rows, 1);
  refused([&] { filter.recenter(Kairos::viewOf(ensemble, f.points), Kairos::viewOf(center, points)); });

  Kairos::Stencils stencils;
  for (size_t k = 0; k < f.values.getLocalLength(); k++) {
    stencils.rows.push_back(0);
    stencils.weights.push_back(1);
    stencils.offsets.push_back(int64_t(k + 1));
  }
  const Kairos::ObservationOperator h(rows, f.sites, {stencils});
  std::vector<double> result(7 * f.values.getLocalLength());
  refused([&] { filter.analyze(ensemble, h, f.values, f.variances); });
  refused([&] { filter.analyze(Kairos::viewOf(ensemble, f.points), h, observations); });
  refused([&] { filter.predict(Kairos::viewOf(ensemble, f.points), h, result.data(), int64_t(result.size() / 7)); });
  refused([&] { h.apply(ensemble, predicted); });
  CHECK(sameBits(ensemble, f.ensemble()), "the ensemble changed");

  // Rows whose numbering is unrelated to the points' are paired with them by their local order.
  std::vector<Global> own;
  for (const int64_t index : Kairos::Details::globalIndices(*f.rows)) own.push_back(index * index * 7 % 100003);
  MultiVector renumbered = f.ensemble();
  renumbered.replaceMap(Teuchos::rcp(new Map(82, own.data(), int(own.size()), 0, f.rows->getComm())));
  filter.analyze(renumbered, f.predicted(), f.values, f.variances);
  f.expect(renumbered, weighted(f.q), "rows of another numbering");
}

void theSchemaIsWrittenAsXml() {
  const auto valid = Filter().getValidParameters();
  std::ostringstream schema, filled;
  Teuchos::writeParameterListToXmlOStream(*valid, schema);
  const auto again = Teuchos::getParametersFromXmlString(schema.str());
  CHECK(again->sublist("Inflation").get<double>("Adaptive Deviation") == 0.04, "a default");
  Teuchos::ParameterList wrong;
  wrong.sublist("Inflation").set("RTPP", 1.5);
  expectError([&] { wrong.validateParameters(*again); }, KAIROS_ERROR_PARAMETER, "from 0 to 1");

  const Fixture f;
  const auto list = parseParameters(PLANE);
  list->validateParametersAndSetDefaults(*valid);
  Teuchos::writeParameterListToXmlOStream(*list, filled);
  for (const auto &read : {parseParameters(filled.str()), Teuchos::getParametersFromXmlString(filled.str())}) {
    Filter filter(read);
    locate(filter, f);
    f.expect(analysisBy(filter, f), weighted(f.q), "a list with all defaults");
  }
  CHECK(parseParameters(schema.str())->get<std::string>("Solver") == "Auto", "the schema as a configuration");
}

// Only a corner of the grid is observed, so a sample that favoured some part of it would be far off.
void theEntriesOfALargeQAreEstimated() {
  using namespace Kairos::Details;
  constexpr int side = 768;
  constexpr int observedSide = 400;
  const auto self = Teuchos::rcp(new Teuchos::MpiComm<int>(MPI_COMM_SELF));
  PointSet grid{{Teuchos::rcp(new Kairos::Map(side * side, 0, self)), true, 2, {}}, {}, {}, {}};
  for (int y = 0; y < side; y++) {
    for (int x = 0; x < side; x++) grid.places.coordinates.insert(grid.places.coordinates.end(), {1.0 * x, 1.0 * y});
  }

  // Each site lies amid four points, and the cutoff reaches only those.
  LocalizationSettings settings;
  settings.geometry = Geometry::Cartesian;
  settings.cutoff = 1;
  Sites sites{{}, {}, {}, {{{0, 0}, INFINITY}}};
  for (int y = 0; y < observedSide; y++) {
    for (int x = 0; x < observedSide; x++) {
      const int64_t id = y * observedSide + x;
      sites.add({{x + 0.5, y + 0.5, 0, 1}, 0, 0}, id, id);
    }
  }
  constexpr int64_t entries = int64_t(4) * observedSide * observedSide;

  GeometricLocalizer localizer(embedPoints(grid, settings), kairos_best_isa(), false);
  localizer.setSites(ranksOf(*grid.places.map), std::move(sites));
  const int64_t estimate = localizer.expectedEntries();
  CHECK(std::abs(estimate - entries) < entries / 10, "an estimate of %lld entries", (long long)estimate);
  localizer.countRows();
  CHECK(localizer.expectedEntries() == entries, "the entries are exact once they are counted");
}

}  // namespace

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  Kokkos::initialize(argc, argv);
  coordinatesInPlaceOfQ();
  labelsServeQAndTheFilterApart();
  aNewCutoffNeedsANewQ();
  mapsInAnotherOrderAreRefused();
  theSchemaIsWrittenAsXml();
  theEntriesOfALargeQAreEstimated();
  Kokkos::finalize();
  free_case_memory();
  MPI_Finalize();
  return test_failures > 0;
}
