# The Met Office's Unified Model, as Iris writes it: with CF's names, a rotated pole and formula_terms.
Ensemble:
  Model: Atmosphere
Localization:
  Vertical Coordinate: Height
Proposal:
  Recognized By: ["source=*Unified Model*", "um_stash_source=*", "ukmo__um_stash_source=*"]
  Variables: [air_potential_temperature, air_temperature, x_wind, y_wind, eastward_wind, northward_wind,
              upward_air_velocity, specific_humidity, dimensionless_exner_function, air_pressure]
  Vertical Cutoff: 5000
Derived:
  pressure: {Formula: [air_pressure, 1e5 * dimensionless_exner_function^3.5], Units: Pa}
Variables:
  specific_humidity: {Lower Bound: 0}
