/* Opens each piece, analyses it, and saves it. */
#include "update/pieces.h"

#include "filtering/correlations.h"
#include "filtering/fields.h"
#include "support/ranks.h"
#include "update/impacts.h"
#include "update/mesh.h"
#include "update/points.h"

/* The field of the sites that are points. NetCDF allows no variable this name. */
#define SITE_FIELD "(predictions)"

/* What all pieces share. */
struct sequence {
  const struct description *description;
  const struct forecast *forecast;
  const struct selection *selection;
  const struct store **states, **statics; /* by state; the latter may be NULL */
  struct mesh mesh;
  struct impact_inputs impact_inputs;
  bool has_site_points;
  int64_t sites_done; /* as points */
  struct pieces_outcome *outcome;
};

struct piece {
  int64_t number;
  struct records sites; /* that are points */
  double *site_rows;    /* [site][column] */
  struct points points;
  struct filter *filter;
};

/* ---- Sites as points ---- */

/* Along a mesh, a point that is no part of it would see no observations. The gain form knows no level for a prediction,
 * and additive inflation needs the static members' predictions. */
static bool can_have_site_points(const struct description *description, const struct observed *observed) {
  const struct config *config = description->config;
  bool lacks_statics = description->statics && observed->columns == description->ensemble->members;
  return config->output.has_analysis_departures && !config->localization.follows_mesh &&
         !description->vertical.uses_gain_form && !lacks_statics;
}

static int64_t count_given(struct records sites, int64_t first, int64_t end) {
  int64_t count = 0;
  for (int64_t i = first; i < end; i++) count += sites.items[i].row >= 0;
  return count;
}

static void list_site_points(struct context *ctx, const struct sequence *sequence, struct piece *piece) {
  const struct observed *observed = &sequence->selection->observed;
  const int64_t *starts = sequence->selection->piece_starts + piece->number;
  int64_t count = sequence->has_site_points ? count_given(observed->sites, starts[0], starts[1]) : 0;
  int64_t row_bytes = observed->columns * (int64_t)sizeof(double);
  piece->sites.items = allocate(ctx, count, sizeof *piece->sites.items);
  piece->site_rows = allocate(ctx, count, row_bytes);
  for (int64_t i = starts[0]; piece->sites.count < count; i++) {
    if (observed->sites.items[i].row < 0) continue;
    read_block(observed->rows, i * row_bytes, row_bytes, piece->site_rows + piece->sites.count * observed->columns);
    piece->sites.items[piece->sites.count++] = observed->sites.items[i];
  }
}

static bool add_site_field(struct context *ctx, const struct sequence *sequence, const struct piece *piece,
                           int64_t first_column, const struct fields *fields) {
  if (!sequence->has_site_points) return true;
  double *data = piece->site_rows + (piece->sites.count ? first_column : 0);
  int64_t columns = sequence->selection->observed.columns;
  bool ok =
      library_ok(ctx, kairos_fields_add(fields->handle, SITE_FIELD, KAIROS_DOUBLE, data, 1, columns, 1, 1)) &&
      library_ok(ctx, kairos_fields_set_points(fields->handle, SITE_FIELD, piece->points.on_grids, piece->sites.count));
  return agree(ctx, ok);
}

static void save_site_rows(struct sequence *sequence, const struct piece *piece) {
  int64_t bytes = sequence->description->ensemble->members * (int64_t)sizeof(double);
  for (int64_t i = 0; i < piece->sites.count; i++)
    write_block(&sequence->outcome->site_rows, sequence->sites_done++ * bytes, bytes,
                piece->site_rows + i * sequence->selection->observed.columns);
}

/* ---- One piece ---- */

static bool give_statics(struct context *ctx, const struct sequence *sequence, const struct piece *piece) {
  const struct description *description = sequence->description;
  struct fields *statics;
  if (!open_fields(ctx, description, description->states.count, sequence->statics, piece->number, piece->points.firsts,
                   &statics))
    return false;
  if (!add_site_field(ctx, sequence, piece, description->ensemble->members, statics)) return false;
  if (!WITH_FILTER(ctx,
                   kairos_set_static_ensemble(piece->filter->handle, description->statics->members, statics->handle)))
    return false;
  close_fields(statics);
  return true;
}

static bool set_up_filter(struct context *ctx, const struct sequence *sequence, struct piece *piece) {
  const struct forecast *forecast = sequence->forecast;
  struct points *points = &piece->points;
  if (!open_filter(ctx, sequence->description, forecast, forecast->settings.analysis, points->count,
                   points->coordinates, &sequence->selection->observed, &piece->filter))
    return false;
  release(points->coordinates);
  points->coordinates = NULL;

  kairos_filter *handle = piece->filter->handle;
  const struct mesh *mesh = &sequence->mesh;
  if (mesh->offsets && !WITH_FILTER(ctx, kairos_set_mesh(handle, mesh->offsets, mesh->neighbors, mesh->layers)))
    return false;
  if (!give_error_correlations(ctx, piece->filter)) return false;
  if (points->inflation && !WITH_FILTER(ctx, kairos_set_inflation(handle, points->inflation)))
    return fail(ctx, "Ensemble/Inflation File: %s", ctx->message);
  const struct adaptive_cutoff *cutoff = forecast->cutoff;
  if (cutoff && !WITH_FILTER(ctx, kairos_set_cutoff(handle, cutoff->cutoff, cutoff->memory)))
    return fail(ctx, "Ensemble/Cutoff File: %s", ctx->message);
  return !sequence->statics || give_statics(ctx, sequence, piece);
}

static void save_map(struct context *ctx, const struct store *store, int64_t piece, const double *values) {
  struct field field = open_blank_piece(ctx, store, piece);
  for (int64_t i = 0; i < field_size(&field); i++) set_field_value(&field, i, values[i]);
  save_piece(ctx, store, &field);
  close_piece(store, &field);
}

static bool save_point_maps(struct context *ctx, const struct sequence *sequence, const struct piece *piece) {
  const struct point_maps *maps = sequence->outcome->maps;
  int64_t sets = sequence->description->states.set_count;
  double *values = allocate(ctx, piece->points.count, sizeof *values);
  for (int which = 0; which < POINT_MAPS; which++) {
    if (!library_ok(ctx, kairos_get_point_diagnostic(piece->filter->handle, which, values))) return false;
    for (int64_t s = 0; s < sets; s++)
      save_map(ctx, maps[s].diagnostics[which], piece->number, values + piece->points.firsts[s]);
  }

  if (maps->next_inflation && !library_ok(ctx, kairos_get_inflation(piece->filter->handle, values))) return false;
  for (int64_t s = 0; s < sets && maps->next_inflation; s++)
    save_map(ctx, maps[s].next_inflation, piece->number, values + piece->points.firsts[s]);
  release(values);
  return true;
}

static bool analyse_piece(struct context *ctx, struct sequence *sequence, int64_t number) {
  const struct description *description = sequence->description;
  struct piece piece = {number};
  list_site_points(ctx, sequence, &piece);
  piece.points = list_points(ctx, description, sequence->forecast, number, piece.sites);
  if (!set_up_filter(ctx, sequence, &piece)) return false;
  if (sequence->outcome->impacts && !add_impacts(ctx, &sequence->impact_inputs, piece.filter, number,
                                                 piece.points.firsts, sequence->outcome->impacts))
    return false;

  struct fields *fields;
  if (!open_fields(ctx, description, description->states.count, sequence->states, number, piece.points.firsts, &fields))
    return false;
  if (!add_site_field(ctx, sequence, &piece, 0, fields)) return false;
  return_freed_memory(sequence->forecast->values.division->scratch);
  if (!run_filter(ctx, piece.filter, fields->handle)) return false;
  save_fields(ctx, fields);
  close_fields(fields);

  save_site_rows(sequence, &piece);
  if (!agree(ctx, save_point_maps(ctx, sequence, &piece) &&
                      check_scratch(ctx, sequence->forecast->values.division->scratch)))
    return false;
  release_points(&piece.points);
  release(piece.sites.items);
  release(piece.site_rows);
  sequence->outcome->last_filter = piece.filter;
  return true;
}

/* ---- All pieces ---- */

static struct point_maps *new_point_maps(struct context *ctx, const struct description *description,
                                         const struct division *division) {
  struct point_maps *maps = allocate(ctx, description->states.set_count, sizeof *maps);
  for (int64_t s = 0; s < description->states.set_count; s++) {
    const struct point_set *set = &description->states.sets[s];
    for (int which = 0; which < POINT_MAPS; which++)
      maps[s].diagnostics[which] = new_store(ctx, division, set->variable->grid, 1, set->layers, KAIROS_FLOAT);
    if (description->config->inflation.is_adaptive)
      maps[s].next_inflation = new_store(ctx, division, set->variable->grid, 1, set->layers, KAIROS_DOUBLE);
  }
  return maps;
}

static void plan_site_points(struct context *ctx, struct sequence *sequence) {
  const struct observed *observed = &sequence->selection->observed;
  int64_t own = count_given(observed->sites, 0, observed->sites.count);
  int64_t all = own;
  sum_over_ranks(ctx, &all, 1);
  sequence->has_site_points = all > 0 && can_have_site_points(sequence->description, observed);
  int64_t bytes =
      sequence->has_site_points ? own * sequence->description->ensemble->members * (int64_t)sizeof(double) : 0;
  sequence->outcome->site_rows = new_block(ctx, observed->rows->scratch, bytes);
}

bool analyse_pieces(struct context *ctx, const struct description *description, const struct forecast *forecast,
                    const struct selection *selection, struct pieces_outcome *outcome) {
  const struct division *division = forecast->values.division;
  *outcome = (struct pieces_outcome){.maps = new_point_maps(ctx, description, division)};
  struct sequence sequence = {description, forecast, selection, .outcome = outcome};
  sequence.states = stores_of_states(ctx, description, forecast->values.stores);
  if (forecast->statics) sequence.statics = stores_of_states(ctx, description, forecast->statics);
  if (description->config->localization.follows_mesh) sequence.mesh = make_mesh(ctx, description, forecast);
  plan_site_points(ctx, &sequence);
  if (description->config->impact.is_wanted) {
    if (!read_impact_inputs(ctx, description, forecast, &sequence.impact_inputs)) return false;
    outcome->impacts = allocate(ctx, selection->observed.sites.count, sizeof *outcome->impacts);
  }

  for (int64_t piece = 0; piece < division->pieces; piece++) {
    if (outcome->last_filter) close_filter(outcome->last_filter);
    return_freed_memory(division->scratch);
    if (!analyse_piece(ctx, &sequence, piece)) return false;
  }
  return true;
}
