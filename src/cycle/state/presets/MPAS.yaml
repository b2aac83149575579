# MPAS-Atmosphere. The model takes up an analysis only with config_do_DAcycling = true.
Ensemble:
  Model: Atmosphere
  Coordinates: [lonCell|lonEdge|lonVertex, latCell|latEdge|latVertex]
  Connectivity: cellsOnVertex
  Time: xtime
Proposal:
  Recognized By: ["nCells, nVertLevels, theta", "nCells, nVertLevels, uReconstructZonal"]
  Variables: [theta, rho, qv, uReconstructZonal|u, uReconstructMeridional, w, surface_pressure]
Derived:
  pressure:
    Formula: [pressure_base + pressure_p, pressure, 1e5 * (287 * rho * theta * (1 + qv * 461.6 / 287) / 1e5)^1.4]
    Units: Pa
  height: {Formula: zgrid, Units: m}
  surface_height: {Formula: [first(zgrid), ter]}
  air_potential_temperature: {Formula: theta}
  humidity_mixing_ratio: {Formula: qv}
  eastward_wind: {Formula: uReconstructZonal}
  northward_wind: {Formula: uReconstructMeridional}
  upward_air_velocity: {Formula: w}
  air_temperature_at_2m: {Formula: [t2m, bottom(air_temperature)]}
  specific_humidity_at_2m: {Formula: [q2 / (1 + q2), bottom(specific_humidity)]}
  eastward_wind_at_10m: {Formula: [u10, bottom(eastward_wind)]}
  northward_wind_at_10m: {Formula: [v10, bottom(northward_wind)]}
Variables:
  # The model starts from the winds normal to the edges.
  u: {Follows: uReconstructZonal * cos(angleEdge) + uReconstructMeridional * sin(angleEdge)}
  theta_m: {Follows: [theta * (1 + qv * 461.6 / 287), theta]}
  rho_zz: {Follows: rho / zz}
  qv: {Lower Bound: 0}
  qc: {Lower Bound: 0}
  qr: {Lower Bound: 0}
  zgrid: {Units: m}  # the files say "m MSL"
  ter: {Units: m}
  lonCell: {Units: radians}
  latCell: {Units: radians}
  lonEdge: {Units: radians}
  latEdge: {Units: radians}
  lonVertex: {Units: radians}
  latVertex: {Units: radians}
Quantities:
  model amount:  # the other species, their numbers, turbulence and the land
    Recognized By: ["q[isgh]", "n[icrsg]", "n[iw]fa", tke_pbl, qke, cldfrac, o3vmr, rho, smois, sh2o, snow, snowh,
                    rainc, rainnc]
    Lower Bound: 0
