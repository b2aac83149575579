# GEOS' history files, on the cubed sphere or on longitudes and latitudes, and on its own levels or on pressures.
Ensemble:
  Model: Atmosphere
Proposal:
  Recognized By: ["lons, lats, nf", "Source=*GEOS*", "Institution=NASA Global Modeling*"]
  Variables: [T, U, V, QV|Q, PS, DELP]
Derived:
  pressure: {Formula: [PL, midpoints(PLE), 1 + midpoints(running_sum(DELP)), lev], Units: Pa}  # the top is at 1 Pa
  height: {Formula: [ZL, H, ZLE], Units: m}
  surface_pressure: {Formula: [PS, last(PLE), 1 + column_sum(DELP)]}
  surface_height: {Formula: PHIS / 9.80665}
  air_temperature_at_2m: {Formula: [T2M, bottom(air_temperature)]}
  specific_humidity_at_2m: {Formula: [QV2M, bottom(specific_humidity)]}
  eastward_wind_at_10m: {Formula: [U10M, bottom(eastward_wind)]}
  northward_wind_at_10m: {Formula: [V10M, bottom(northward_wind)]}
  air_temperature: {Formula: T}
  specific_humidity: {Formula: [QV, Q]}
  eastward_wind: {Formula: U}
  northward_wind: {Formula: V}
Variables:
  QV: {Lower Bound: 0}
  Q: {Lower Bound: 0}
Quantities:
  model amount:  # condensates, ozone and mass
    Recognized By: ["Q[LIRSG]", "Q[LI]LS", "Q[LI]CN", O3, DELP, CLOUD]
    Lower Bound: 0
