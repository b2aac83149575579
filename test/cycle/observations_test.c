/* The unit tests of src/cycle/observations. They run on any number of ranks, each of which writes the same files. */
#include <math.h>
#include <stdlib.h>

#include "config/settings.h"
#include "dataset/given.h"
#include "observations/files.h"
#include "observations/metadata.h"
#include "observations/spellings.h"
#include "observations/tabular/dates.h"
#include "observations/tabular/rows.h"
#include "support/calendar.h"
#include "support/unit.h"

#define NC(call) CHECK((call) == NC_NOERR, "netCDF failed")
#define PATHS(...) ((struct names){LENGTH(((const char *[]){__VA_ARGS__})), (const char *[]){__VA_ARGS__}})

/* ---- Reading ---- */

static bool read_files(struct context *ctx, const char *yaml, struct names paths, struct table *table) {
  kairos_parameters **settings = new_settings(ctx);
  const struct config *config;
  if (!library_ok(ctx, kairos_parameters_parse(yaml, settings))) return false;
  if (!read_config(ctx, *settings, NULL, false, &config)) return false;
  *table = new_table(ctx, config, true, 0);
  return read_observation_files(ctx, paths, table);
}

static bool read_text(struct context *ctx, const char *yaml, const char *text, struct table *table) {
  write_text_file("table.csv", text);
  return read_files(ctx, yaml, PATHS("table.csv"), table);
}

/* Every rank's observations, in the order of their IDs. */
static const struct observation *all_of(struct context *ctx, const struct table *table) {
  int64_t *starts;
  const void *own = table->count ? table->observations : (const void *)"";
  const struct observation *gathered = gather_on_all(ctx, own, table->count * sizeof *gathered, &starts);
  struct observation *all = allocate(ctx, table->total, sizeof *all);
  for (int64_t i = 0; i < table->total; i++) all[gathered[i].id] = gathered[i];
  return all;
}

static bool same_number(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

/* ---- The same observations in every format ---- */

enum { COUNT = 4, FAILING = 2, DAY = 24 * HOUR };
enum { MARCH_2024 = 19783 }; /* in days from 1970 */

static const double longitudes[COUNT] = {10.5, 200.25, 30, 359};
static const double latitudes[COUNT] = {-60, 0.125, 45, 89.5};
static const double pressures[COUNT] = {500, 1500, 2500, 10};
static const double values[COUNT] = {12.5, -1.25, 7, 20.75};
static const double errors[COUNT] = {0.5, 0.25, 2, 1};
static const double times[COUNT] = {MARCH_2024 * (double)DAY, (MARCH_2024 + 0.25) * DAY, (MARCH_2024 + 0.5) * DAY,
                                    (MARCH_2024 + 1.75) * DAY};
static const double flags[COUNT] = {[FAILING] = 4};

static void write_csv(struct context *ctx, const char *path) {
  const char *text = "lon,lat,pressure,value,error,time,qc\n";
  for (int i = 0; i < COUNT; i++)
    text = format(ctx, "%s%g,%g,%g,%g,%g,%s,%g\n", text, longitudes[i], latitudes[i], pressures[i], values[i],
                  errors[i], time_text(ctx, times[i]), flags[i]);
  write_text_file(path, text);
}

static void give_arrays(struct context *ctx, const char *path) {
  static const struct given_column columns[] = {
      {"lon", GIVEN_NUMBERS, longitudes}, {"lat", GIVEN_NUMBERS, latitudes}, {"pressure", GIVEN_NUMBERS, pressures},
      {"value", GIVEN_NUMBERS, values},   {"error", GIVEN_NUMBERS, errors},  {"time", GIVEN_TIMES, times},
      {"qc", GIVEN_NUMBERS, flags}};
  REQUIRE(ctx, give_table(ctx, &(struct given_table){path, COUNT, LENGTH(columns), columns}));
}

enum { DAYS_FROM_1601_TO_1970 = 134774, DART_TYPE = 7, IN_PASCALS = 2 };

static int link_to(int index) { return index >= 0 && index < COUNT ? index + 1 : -1; }

static void write_dart_text(struct context *ctx, const char *path) {
  const char *text = format(ctx,
                            "obs_sequence\nobs_type_definitions\n1\n%d TEMP\nnum_copies: 1 num_qc: 1\n"
                            "num_obs: %d max_num_obs: %d\nobservation\nData QC\nfirst: 1 last: %d\n",
                            DART_TYPE, COUNT, COUNT, COUNT);
  for (int i = 0; i < COUNT; i++)
    text = format(ctx, "%sOBS %d\n%g\n%g\n%d %d -1\nobdef\nloc3d\n%.17g %.17g %g %d\nkind\n%d\n%d %d\n%g\n", text,
                  i + 1, values[i], flags[i], link_to(i - 1), link_to(i + 1), longitudes[i] * M_PI / 180,
                  latitudes[i] * M_PI / 180, pressures[i], IN_PASCALS, DART_TYPE, (int)fmod(times[i], DAY),
                  (int)(times[i] / DAY) + DAYS_FROM_1601_TO_1970, errors[i] * errors[i]);
  write_text_file(path, text);
}

/* One of Fortran's records, in two parts. */
static void put_record(FILE *file, const void *first, size_t first_bytes, const void *second, size_t second_bytes) {
  int32_t length = (int32_t)(first_bytes + second_bytes);
  fwrite(&length, sizeof length, 1, file);
  fwrite(first, 1, first_bytes, file);
  fwrite(second, 1, second_bytes, file);
  fwrite(&length, sizeof length, 1, file);
}

#define PUT(file, type, ...) put_record(file, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), "", 0)
#define PUT_NAME(file, name) put_record(file, name, strlen(name), "", 0)

static void write_dart_binary(struct context *ctx, const char *path) {
  FILE *file = fopen(path, "wb");
  REQUIRE(ctx, file != NULL);
  PUT_NAME(file, "obs_sequence");
  PUT_NAME(file, "obs_type_definitions");
  PUT(file, int32_t, 1);
  put_record(file, &(int32_t){DART_TYPE}, sizeof(int32_t), "TEMP", strlen("TEMP"));
  PUT(file, int32_t, 1, 1, COUNT, COUNT);
  PUT_NAME(file, "observation");
  PUT_NAME(file, "Data QC");
  PUT(file, int32_t, 1, COUNT);

  for (int i = 0; i < COUNT; i++) {
    const double location[] = {longitudes[i] * M_PI / 180, latitudes[i] * M_PI / 180, pressures[i]};
    PUT(file, double, values[i]);
    PUT(file, double, flags[i]);
    PUT(file, int32_t, link_to(i - 1), link_to(i + 1), -1);
    put_record(file, location, sizeof location, &(int32_t){IN_PASCALS}, sizeof(int32_t));
    PUT(file, int32_t, DART_TYPE);
    PUT(file, int32_t, (int)fmod(times[i], DAY), (int)(times[i] / DAY) + DAYS_FROM_1601_TO_1970);
    PUT(file, double, errors[i] * errors[i]);
  }
  fclose(file);
}

/* A NetCDF file whose dimensions 0 and 1 have the lengths COUNT and `width`. */
static int create_file(const char *path, const char *first, const char *second, size_t width) {
  int file = -1;
  int id;
  NC(nc_create(path, NC_NETCDF4, &file));
  NC(nc_def_dim(file, first, COUNT, &id));
  NC(nc_def_dim(file, second, width, &id));
  return file;
}

static int group_of(int file, const char *name) {
  int group = -1;
  if (nc_inq_grp_ncid(file, name, &group) != NC_NOERR) NC(nc_def_grp(file, name, &group));
  return group;
}

/* Along `rank` dimensions from `first` on. */
static void put_array(int group, const char *name, nc_type type, int first, int rank, const void *data,
                      const char *units) {
  int id = -1;
  NC(nc_def_var(group, name, type, rank, (int[]){first, first + 1}, &id));
  if (units) NC(nc_put_att_text(group, id, "units", strlen(units), units));
  NC(nc_put_var(group, id, data));
}

static void put_list(int group, const char *name, const double *numbers) {
  put_array(group, name, NC_DOUBLE, 0, 1, numbers, numbers == times ? "seconds since 1970-01-01" : NULL);
}

static void write_ioda(struct context *ctx, const char *path) {
  (void)ctx;
  int file = create_file(path, "Location", "Channel", 1);
  put_list(group_of(file, "MetaData"), "longitude", longitudes);
  put_list(group_of(file, "MetaData"), "latitude", latitudes);
  put_list(group_of(file, "MetaData"), "pressure", pressures);
  put_list(group_of(file, "MetaData"), "dateTime", times);
  put_list(group_of(file, "ObsValue"), "TEMP", values);
  put_list(group_of(file, "ObsError"), "TEMP", errors);
  put_list(group_of(file, "PreQC"), "TEMP", flags);
  NC(nc_close(file));
}

static void write_argo(struct context *ctx, const char *path) {
  (void)ctx;
  int file = create_file(path, "N_PROF", "N_LEVELS", 1);
  put_list(file, "LONGITUDE", longitudes);
  put_list(file, "LATITUDE", latitudes);
  put_list(file, "JULD", times);
  put_array(file, "DATA_MODE", NC_CHAR, 0, 1, "DADA", NULL);
  put_array(file, "POSITION_QC", NC_CHAR, 0, 1, "1215", NULL);
  put_array(file, "JULD_QC", NC_CHAR, 0, 1, "1811", NULL);

  /* The values that were not adjusted must not count. */
  put_array(file, "PRES", NC_DOUBLE, 0, 2, flags, NULL);
  put_array(file, "TEMP", NC_DOUBLE, 0, 2, flags, NULL);
  put_array(file, "PRES_ADJUSTED", NC_DOUBLE, 0, 2, pressures, NULL);
  put_array(file, "PRES_ADJUSTED_QC", NC_CHAR, 0, 2, "1111", NULL);
  put_array(file, "TEMP_ADJUSTED", NC_DOUBLE, 0, 2, values, NULL);
  put_array(file, "TEMP_ADJUSTED_QC", NC_CHAR, 0, 2, "1141", NULL);
  put_array(file, "TEMP_ADJUSTED_ERROR", NC_DOUBLE, 0, 2, errors, NULL);
  NC(nc_close(file));
}

static void write_track(struct context *ctx, const char *path) {
  static const double qualities[COUNT] = {5, 4, 3, 5};
  (void)ctx;
  int file = create_file(path, "along", "across", 1);
  put_list(file, "lon", longitudes);
  put_list(file, "lat", latitudes);
  put_list(file, "time", times);
  put_list(file, "sst", values);
  put_list(file, "sst_error", errors);
  put_list(file, "quality_level", qualities);
  NC(nc_close(file));
}

static void check_records(struct context *ctx, const char *path, bool at_surface) {
  const double rounding_of_radians = 1e-12;
  struct table table;
  REQUIRE(ctx, read_files(ctx, NULL, PATHS(path), &table));
  if (!CHECK(table.total == COUNT && table.kind_count == 1 && table.source_count == 1, "%s", path)) return;
  CHECK(table.kinds->at_surface == at_surface && has_number(table.kinds, OBS_PRESSURE) != at_surface, "%s", path);
  CHECK(table.sources[0]->geographic && table.sources[0]->has_times && !table.metadata, "%s", path);

  const struct observation *all = all_of(ctx, &table);
  for (int i = 0; i < COUNT; i++) {
    const double *numbers = all[i].numbers;
    CHECK(fabs(numbers[OBS_X] - longitudes[i]) + fabs(numbers[OBS_Y] - latitudes[i]) < rounding_of_radians,
          "%s: position %d", path, i);
    CHECK(same_number(numbers[OBS_PRESSURE], at_surface ? NAN : pressures[i]), "%s: pressure %d", path, i);
    CHECK(isnan(numbers[OBS_LEVEL]) && isnan(numbers[OBS_HEIGHT]) && isnan(numbers[OBS_DEPTH]), "%s: %d", path, i);
    CHECK(numbers[OBS_VALUE] == values[i] && numbers[OBS_ERROR] == errors[i], "%s: value %d", path, i);
    CHECK(numbers[OBS_TIME] == times[i], "%s: time %d is %s", path, i, time_text(ctx, numbers[OBS_TIME]));
    CHECK(all[i].flag == (i == FAILING ? FLAG_QC : KAIROS_FLAG_USED) && all[i].row == -1, "%s: flag %d", path, i);
  }
}

static void every_reader_gives_the_same_records(struct context *ctx) {
  static const struct {
    const char *path;
    void (*write)(struct context *ctx, const char *path);
    bool takes_feedback;
  } formats[] = {{"csv", write_csv, true},        {"arrays", give_arrays, false},
                 {"text", write_dart_text, true}, {"binary", write_dart_binary, true},
                 {"ioda", write_ioda, true},      {"argo", write_argo, false},
                 {"track", write_track, false}};
  for (int f = 0; f < LENGTH(formats); f++) {
    formats[f].write(ctx, formats[f].path);
    check_records(ctx, formats[f].path, formats[f].write == write_track);
    CHECK(takes_feedback(ctx, formats[f].path) == formats[f].takes_feedback, "%s", formats[f].path);
  }
}

static void ids_go_on_from_file_to_file(struct context *ctx) {
  write_csv(ctx, "csv");
  write_ioda(ctx, "ioda");
  struct table table;
  REQUIRE(ctx, read_files(ctx, NULL, PATHS("csv", "ioda"), &table) && table.total == 2 * COUNT);

  const struct observation *all = all_of(ctx, &table);
  for (int i = 0; i < 2 * COUNT; i++) {
    const struct source *source = table.kinds[all[i].kind].source;
    CHECK(source->file == i / COUNT && source->first == i - i % COUNT, "observation %d", i);
    CHECK((int)all[i].place == (i < COUNT ? i + 2 : i - COUNT), "observation %d is at %u", i, all[i].place);
  }
}

/* ---- Tables ---- */

static void kinds_are_listed_in_the_order_of_the_file(struct context *ctx) {
  enum { TYPES = 2 * RECENT_KINDS + 1, ROWS = 2 * TYPES };
  const char *text = "type,x,value,error\n";
  for (int i = 0; i < ROWS; i++) text = format(ctx, "%sT%d,0,0,1\n", text, i % TYPES);
  struct table table;
  REQUIRE(ctx, read_text(ctx, NULL, text, &table) && table.kind_count == TYPES && table.total == ROWS);

  const struct observation *all = all_of(ctx, &table);
  for (int i = 0; i < ROWS; i++) CHECK(all[i].kind == i % TYPES, "row %d", i);
  for (int k = 0; k < TYPES; k++)
    CHECK(same_text(table.kinds[k].type, format(ctx, "T%d", k)) && table.kinds[k].place == k + 2, "kind %d", k);
}

static void rows_know_their_lines_and_keep_their_bytes(struct context *ctx) {
  /* The long row puts the CR and the LF after it on either side of the end of a block. */
  enum { BLOCK_BYTES = 1 << 16 };
  const char *texts[] = {format(ctx, "a,%*s\r\n", BLOCK_BYTES - 3, "b"), "\"c\r\n\"\"d\", e \r", "\r\n", "f,\n", "g"};
  const char *first_fields[] = {"a", "c\r\n\"d", NULL, "f", "g"};
  const int lines[] = {1, 2, 4, 5, 6};
  write_text_file("rows", format(ctx, "%s%s%s%s%s", texts[0], texts[1], texts[2], texts[3], texts[4]));
  FILE *file = fopen("rows", "rb");
  REQUIRE(ctx, file != NULL);

  struct rows rows = open_rows(ctx, file);
  rows.keeps_text = true;
  rewind_rows(&rows, ',');
  bool found;
  for (int r = 0; r < LENGTH(texts); r++) {
    if (!CHECK(next_row(ctx, &rows, &found) && found, "row %d", r)) break;
    CHECK(same_text(rows.fields.count ? rows.fields.items[0] : NULL, first_fields[r]), "row %d", r);
    CHECK(same_text(format(ctx, "%.*s", (int)rows.text.count, rows.text.items), texts[r]), "row %d", r);
    CHECK(rows.line == lines[r], "row %d is on line %lld", r, (long long)rows.line);
  }
  CHECK(next_row(ctx, &rows, &found) && !found, "the end");
  close_rows(&rows);
  fclose(file);
}

static void short_decimals_have_the_bits_of_strtod(struct context *ctx) {
  static const char *const odd[] = {"", "-", ".", "-0", "1.", ".5", "+2", "1.2.3", "1e3", "1D-2", "1,5", "nan", "0x1"};
  uint64_t seed = 1;
  for (int i = 0; i < 20000; i++) {
    char text[64];
    int decimals = (int)(18 * test_uniform(&seed));
    snprintf(text, sizeof text, "%.*f", decimals, test_normal(&seed) * pow(10, 6 * test_uniform(&seed)));
    const char *tried = i < LENGTH(odd) ? odd[i] : text;

    double fast = 0;
    double plain = 0;
    bool is_read = parse_number(tried, '.', &plain);
    CHECK(parse_decimal(tried, '.', &fast) == is_read, "'%s'", tried);
    if (is_read) CHECK(same_number(fast, plain) && signbit(fast) == signbit(plain), "'%s'", tried);
  }
  double number;
  REQUIRE(ctx, parse_decimal("-1,25", ',', &number) && number == -1.25 && !parse_decimal("1.25", ',', &number));
}

static void dates_are_read_as_people_write_them(struct context *ctx) {
  static const struct {
    const char *text, *meant;
    enum date_order shown;
  } dates[] = {{"2024-03-01T12:30+01:00", "2024-03-01T11:30:00Z", NO_ORDER},
               {"2024-03-01-06:00", "2024-03-01T06:00:00Z", NO_ORDER},
               {"2024/3/1 12:15 AM", "2024-03-01T00:15:00Z", NO_ORDER},
               {"2024030106", "2024-03-01T06:00:00Z", NO_ORDER},
               {"1-Mar-49", "2049-03-01T00:00:00Z", NO_ORDER},
               {"March 1, 50", "1950-03-01T00:00:00Z", NO_ORDER},
               {"1.3.2024", "2024-03-01T00:00:00Z", NO_ORDER},
               {"3/13/2024 6:00 PM", "2024-03-13T18:00:00Z", MONTH_FIRST},
               {"13/3/2024", "2024-03-13T00:00:00Z", DAY_FIRST},
               {"1/3/2024", "2024-03-01T00:00:00Z", EITHER_ORDER},
               {"1/3/24", NULL, NO_ORDER},
               {"1709251200", NULL, NO_ORDER}};
  for (int d = 0; d < LENGTH(dates); d++) {
    enum date_order shown;
    double time = parse_spelled_time(dates[d].text, EITHER_ORDER, &shown);
    CHECK(same_text(isnan(time) ? NULL : time_text(ctx, time), dates[d].meant), "%s", dates[d].text);
    CHECK(shown == dates[d].shown, "%s", dates[d].text);
  }
}

static void the_last_row_can_settle_the_dates_of_all(struct context *ctx) {
  struct table table;
  REQUIRE(ctx, read_text(ctx, "Observations: {Metadata: name}",
                         "x,value,error,time,name\n0,0,1,3/1/2024,a\n0,0,1,3/13/2024,b\n0,0,1,3/1/2024,c\n", &table));
  const struct observation *all = all_of(ctx, &table);
  const struct metadata_entry *names = fetch_metadata(ctx, &table, all, table.total);
  for (int i = 0; i < 3; i++) {
    CHECK(all[i].numbers[OBS_TIME] == times[0] + (i == 1) * 12 * DAY, "row %d", i);
    CHECK(names[i].text == i, "row %d", i);
  }
}

static void arrays_may_hold_names_and_dates_as_numbers_and_numbers_as_texts(struct context *ctx) {
  static const char *const texts[] = {" 1.5", "NA", "06:30"};
  static const int32_t value_codes[] = {0, 1, -1};
  static const int32_t clock_codes[] = {2, 2, -1};
  static const double types[] = {120, 220, NAN};
  static const double dates[] = {20240301, 20240302, 20240303};
  static const struct given_column columns[] = {
      {"x", GIVEN_NUMBERS, longitudes}, {" Value (K)", GIVEN_TEXTS, NULL, value_codes, LENGTH(texts), texts},
      {"error", GIVEN_NUMBERS, errors}, {"type", GIVEN_NUMBERS, types},
      {"date", GIVEN_NUMBERS, dates},   {"time", GIVEN_TEXTS, NULL, clock_codes, LENGTH(texts), texts}};
  struct table table;
  REQUIRE(ctx, give_table(ctx, &(struct given_table){"given", LENGTH(types), LENGTH(columns), columns}));
  REQUIRE(ctx, read_files(ctx, NULL, PATHS("given"), &table) && table.kind_count == 3);

  const struct observation *all = all_of(ctx, &table);
  for (int i = 0; i < LENGTH(types); i++) {
    CHECK(same_number(all[i].numbers[OBS_VALUE], i ? NAN : 1.5), "row %d", i);
    CHECK(same_number(all[i].numbers[OBS_TIME], i < 2 ? times[0] + i * DAY + 6.5 * HOUR : NAN), "row %d", i);
    CHECK(same_text(table.kinds[i].type, i < 2 ? format(ctx, "%g", types[i]) : NULL), "row %d", i);
    CHECK(same_text(table.kinds[i].units[OBS_VALUE], "K") && (int)all[i].place == i + 1, "row %d", i);
  }
}

/* ---- Metadata ---- */

static const char *text_of(const struct table *table, const struct metadata_entry *rows, int row, int column) {
  int64_t text = rows[row * table->metadata->count + column].text;
  return text < 0 ? NULL : table->metadata->columns[column].texts.items[text];
}

static void metadata_are_numbers_unless_that_would_lose_something(struct context *ctx) {
  enum { AZIMUTH, STATION, SERIAL, MODE, NAMED, ROWS = 6 };
  write_text_file("a",
                  "x;value;error;Azimuth (deg);station;serial;mode\n"
                  "0;0,5;1;12,5;72451;03772;M\n0;0;1;NA;NA;10;M\n0;0;1;360;;20;\n");
  write_text_file("b", "x,value,error\n0,0,1\n");
  write_text_file("c", "x,value,error,station,azimuth\nm,K,K,,rad\n0,0,1,KJFK,3.141592653589793\n0,0,1,1.50,0\n");
  struct table table;
  const char *yaml = "Observations: {Metadata: [azimuth, station, serial, mode, station]}";
  REQUIRE(ctx, read_files(ctx, yaml, PATHS("a", "b", "c"), &table) && table.metadata->count == NAMED);

  const struct metadata_column *columns = table.metadata->columns;
  CHECK(!columns[AZIMUTH].is_text && same_text(columns[AZIMUTH].units, "deg"), "the azimuth");
  CHECK(columns[STATION].is_text && same_text(columns[STATION].non_number, "KJFK"), "the station");
  CHECK(columns[SERIAL].is_text && !columns[SERIAL].non_number && columns[MODE].is_text, "the others");

  const double azimuths[ROWS] = {12.5, NAN, 360, NAN, 180, 0};
  const char *stations[ROWS] = {"72451", "NA", NULL, NULL, "KJFK", "1.50"};
  const struct metadata_entry *rows = fetch_metadata_range(ctx, &table, 0, ROWS);
  for (int i = 0; i < ROWS; i++) {
    const struct metadata_entry *azimuth = &rows[i * NAMED + AZIMUTH];
    CHECK(isnan(azimuths[i]) ? isnan(azimuth->number) : fabs(azimuth->number - azimuths[i]) < 1e-12, "row %d", i);
    CHECK(azimuth->text == -1 && same_text(text_of(&table, rows, i, STATION), stations[i]), "row %d", i);
  }
  CHECK(same_text(text_of(&table, rows, 0, SERIAL), "03772") && rows[SERIAL].number == 3772, "the serial number");
}

static void metadata_follow_any_choice_of_observations(struct context *ctx) {
  enum { ROWS = 50 };
  const char *text = "x,value,error,twice\n";
  for (int i = 0; i < ROWS; i++) text = format(ctx, "%s%d,0,1,%d\n", text, i, 2 * i);
  write_text_file("a", text);
  write_text_file("empty", "x,value,error\n");
  write_text_file("b", text);
  struct table table;
  REQUIRE(ctx, read_files(ctx, "Observations: {Metadata: twice}", PATHS("a", "empty", "b"), &table));

  /* Rank 1 asks for none. */
  const struct observation *all = all_of(ctx, &table);
  struct observation chosen[ROWS];
  int count = ctx->rank == 1 ? 0 : ROWS;
  uint64_t seed = 1 + ctx->rank;
  for (int i = 0; i < count; i++) chosen[i] = all[(int)(2 * ROWS * test_uniform(&seed))];
  const struct metadata_entry *rows = fetch_metadata(ctx, &table, chosen, count);
  for (int i = 0; i < count; i++) CHECK(rows[i].number == 2 * chosen[i].numbers[OBS_X], "ID %d", chosen[i].id);
}

static void ioda_has_metadata_by_location_by_channel_and_by_both(struct context *ctx) {
  enum { CHANNELS = 2, FREQUENCY = 0, STATION, SCAN, EMISSIVITY, NAMED };
  const double both[COUNT * CHANNELS] = {1, 2, 3, 4, 5, 6, 7, 8};
  const char *stations[COUNT] = {"0042", "MISSING*", "B ", ""};
  const char *meant[COUNT] = {"0042", NULL, "B", NULL};
  const int scans[COUNT] = {7, -2147483643, 9, 10};
  int file = create_file("ioda", "Location", "Channel", CHANNELS);
  int group = group_of(file, "MetaData");
  put_list(group, "longitude", longitudes);
  put_list(group, "latitude", latitudes);
  put_array(group, "frequency", NC_DOUBLE, 1, 1, errors, "GHz");
  put_array(group, "station", NC_STRING, 0, 1, stations, NULL);
  put_array(group, "scan", NC_INT, 0, 1, scans, NULL);
  put_array(group, "emissivity", NC_DOUBLE, 0, 2, both, NULL);
  put_array(group_of(file, "ObsValue"), "tb", NC_DOUBLE, 0, 2, both, NULL);
  put_array(group_of(file, "ObsError"), "tb", NC_DOUBLE, 0, 2, both, NULL);
  NC(nc_close(file));

  static const struct given_column columns[] = {{"x", GIVEN_NUMBERS, values},
                                                {"value", GIVEN_NUMBERS, values},
                                                {"error", GIVEN_NUMBERS, errors},
                                                {"station", GIVEN_NUMBERS, pressures}};
  struct table table;
  const char *yaml = "Observations: {Metadata: [frequency, station, scan, emissivity]}";
  REQUIRE(ctx, give_table(ctx, &(struct given_table){"given", 1, LENGTH(columns), columns}));
  REQUIRE(ctx, read_files(ctx, yaml, PATHS("ioda", "given"), &table));

  const struct metadata_entry *rows = fetch_metadata_range(ctx, &table, 0, table.total);
  for (int i = 0; i < COUNT * CHANNELS; i++) {
    int location = i / CHANNELS;
    const struct metadata_entry *row = rows + i * NAMED;
    CHECK(row[FREQUENCY].number == errors[i % CHANNELS] && row[EMISSIVITY].number == both[i], "observation %d", i);
    CHECK(same_number(row[SCAN].number, location == 1 ? NAN : (double)scans[location]), "observation %d", i);
    CHECK(same_text(text_of(&table, rows, i, STATION), meant[location]), "observation %d", i);
  }
  CHECK(same_text(text_of(&table, rows, COUNT * CHANNELS, STATION), "500"), "a number among texts");
}

static void doubtful_metadata_are_refused(struct context *ctx) {
  const char *yaml = "Observations: {Metadata: beam}";
  struct table table;
  REFUSED(ctx, read_text(ctx, yaml, "x,value,error\n0,0,1\n", &table), "Observations/Metadata names 'beam'");
  REFUSED(ctx, read_text(ctx, yaml, "x,value,error,Beam,BEAM\n", &table), "both 'Beam' and 'BEAM'");

  write_text_file("a", "x,value,error,beam (m)\n");
  write_text_file("b", "x,value,error,beam (s)\n");
  REFUSED(ctx, read_files(ctx, yaml, PATHS("a", "b"), &table), "b: the units of beam");

  /* This could be 1.25 or 1250, so it is no number. */
  REQUIRE(ctx, read_text(ctx, yaml, "x;value;error;beam\n0;0;1;1.250\n", &table));
  CHECK(same_text(table.metadata->columns->non_number, "1.250"), "a doubtful mark");
}

const struct unit_case unit_cases[] = {UNIT_CASE(every_reader_gives_the_same_records),
                                       UNIT_CASE(ids_go_on_from_file_to_file),
                                       UNIT_CASE(kinds_are_listed_in_the_order_of_the_file),
                                       UNIT_CASE(rows_know_their_lines_and_keep_their_bytes),
                                       UNIT_CASE(short_decimals_have_the_bits_of_strtod),
                                       UNIT_CASE(dates_are_read_as_people_write_them),
                                       UNIT_CASE(the_last_row_can_settle_the_dates_of_all),
                                       UNIT_CASE(arrays_may_hold_names_and_dates_as_numbers_and_numbers_as_texts),
                                       UNIT_CASE(metadata_are_numbers_unless_that_would_lose_something),
                                       UNIT_CASE(metadata_follow_any_choice_of_observations),
                                       UNIT_CASE(ioda_has_metadata_by_location_by_channel_and_by_both),
                                       UNIT_CASE(doubtful_metadata_are_refused),
                                       {0}};
