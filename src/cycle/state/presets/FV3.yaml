# FV3's restarts, with a file per tile, and grid_spec.tileN.nc as the grid files. The model starts from u and v, which lie
# along the cells' edges.
Ensemble:
  Model: Atmosphere
  Tile Prefix: tile
  Coordinates: [grid_lon|grid_lont|geolon, grid_lat|grid_latt|geolat]
  Time: "*coupler.res"
Proposal:
  Recognized By: ["delp, zaxis_1"]
  Variables: [T, delp, u, v, ua, va, sphum]
Vectors:
  wind: {X: u, Y: v}
Derived:
  interface_pressure: {Formula: first(ak) + running_sum(delp), Units: Pa}
  pressure: {Formula: delp / differences(ln(interface_pressure)), Units: Pa}
  height: {Formula: surface_height + running_sum(DZ) - column_sum(DZ), Units: m}  # DZ is negative
  surface_pressure: {Formula: last(interface_pressure)}
  surface_height: {Formula: phis / 9.80665}
  air_temperature: {Formula: T}
  specific_humidity: {Formula: sphum}
  specific_humidity_at_2m: {Formula: [q2m, bottom(specific_humidity)]}
  eastward_wind: {Formula: [ua, wind_east]}
  northward_wind: {Formula: [va, wind_north]}
  upward_air_velocity: {Formula: W}
Variables:
  # The model computes the pressure from DZ, so a layer must expand as it warms.
  DZ: {In Proportion To: [virtual_temperature * delp / pressure, T * delp / pressure]}
  delp: {Lower Bound: 0}
  sphum: {Lower Bound: 0}
  liq_wat: {Lower Bound: 0}
  ice_wat: {Lower Bound: 0}
  o3mr: {Lower Bound: 0}
Quantities:
  model amount:  # the other tracers
    Recognized By: [rainwat, snowwat, graupel, hailwat, "*_nc", "*_aero", sgs_tke, cld_amt, spo, spo2, spo3, smoke,
                    dust, coarsepm]
    Lower Bound: 0
