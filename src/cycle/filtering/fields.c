/* Opens pieces of stores, and wraps them for the filter. */
#include "filtering/fields.h"

#include "support/ranks.h"

static void destroy_fields(void *what) { kairos_fields_destroy(&((struct fields *)what)->handle); }

/* A set's points go layer by layer. Where a variable has several levels in a layer, those are a point's dofs. */
static bool add_field(struct context *ctx, kairos_fields *fields, const char *name, int64_t layers, int64_t first_point,
                      const struct field *field) {
  int64_t cells = larger(1, field->count);
  if (!library_ok(ctx, kairos_fields_add(fields, name, field->element, field->data, field->levels / layers, 1,
                                         layers * cells, field->levels * cells)))
    return false;
  return library_ok(ctx, kairos_fields_set_points(fields, name, first_point, layers * field->count));
}

static struct fields *new_fields(struct context *ctx, int64_t count) {
  struct fields *fields = allocate(ctx, 1, sizeof *fields);
  fields->stores = allocate(ctx, count, sizeof(struct store *));
  fields->pieces = allocate(ctx, count, sizeof *fields->pieces);
  close_later(ctx, destroy_fields, fields);
  return fields;
}

bool open_fields(struct context *ctx, const struct description *description, int64_t count,
                 const struct store *const *stores, int64_t piece, const int64_t *first_points,
                 struct fields **result) {
  struct fields *fields = new_fields(ctx, count);
  *result = fields;

  bool ok = library_ok(ctx, kairos_fields_create(&fields->handle));
  for (; ok && fields->count < count; fields->count++) {
    const struct state *state = &description->states.items[fields->count];
    const struct store *store = stores[fields->count];
    struct field *field = &fields->pieces[fields->count];
    fields->stores[fields->count] = store;
    *field = first_points ? open_piece(ctx, store, piece)
                          : (struct field){.levels = store->levels, .element = store->element};
    ok = add_field(ctx, fields->handle, state->variable->name, description->states.sets[state->set].layers,
                   first_points ? first_points[state->set] : 0, field);
  }
  return agree(ctx, ok);
}

bool open_parameter_fields(struct context *ctx, const struct ensemble *ensemble, const struct store *const *stores,
                           struct fields **result) {
  struct fields *fields = new_fields(ctx, ensemble->parameter_count);
  *result = fields;

  bool ok = library_ok(ctx, kairos_fields_create(&fields->handle));
  for (; ok && fields->count < ensemble->parameter_count; fields->count++) {
    int64_t v = field_count(ensemble) + fields->count;
    fields->stores[fields->count] = stores[v];
    fields->pieces[fields->count] = open_piece(ctx, stores[v], 0);
    ok = add_field(ctx, fields->handle, ensemble->variables[v]->name, 1, 0, &fields->pieces[fields->count]);
  }
  return agree(ctx, ok);
}

void save_fields(struct context *ctx, const struct fields *fields) {
  for (int64_t s = 0; s < fields->count; s++) save_piece(ctx, fields->stores[s], &fields->pieces[s]);
}

void close_fields(struct fields *fields) {
  destroy_fields(fields);
  for (int64_t s = 0; s < fields->count; s++) close_piece(fields->stores[s], &fields->pieces[s]);
  release((void *)fields->stores);
  release(fields->pieces);
}

const struct store **stores_of_states(struct context *ctx, const struct description *description,
                                      const struct store *const *by_variable) {
  const struct states *states = &description->states;
  const struct store **stores = allocate(ctx, states->count, sizeof(struct store *));
  for (int64_t s = 0; s < states->count; s++) stores[s] = by_variable[states->items[s].variable->index];
  return stores;
}

bool open_pointless_filter(struct context *ctx, const struct description *description, const struct forecast *forecast,
                           const kairos_parameters *settings, const struct observed *observed, struct filter **filter) {
  if (!open_filter(ctx, description, forecast, settings, 0, NULL, observed, filter)) return false;
  if (!description->statics) return true;

  struct fields *statics;
  const struct store **stores = stores_of_states(ctx, description, forecast->statics);
  if (!open_fields(ctx, description, description->states.count, stores, 0, NULL, &statics)) return false;
  if (!WITH_FILTER(ctx, kairos_set_static_ensemble((*filter)->handle, description->statics->members, statics->handle)))
    return false;
  close_fields(statics);
  return true;
}
