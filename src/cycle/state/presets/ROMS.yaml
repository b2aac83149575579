# ROMS' restart, history and initial files. The first level is at the floor.
Ensemble:
  Model: Ocean
  Coordinates: [lon_rho|lon_u|lon_v|lon_psi, lat_rho|lat_u|lat_v|lat_psi]
  Mask: mask_rho
  Time: [ocean_time, scrum_time]
  Time Level Dimension: two|three  # under PERFECT_RESTART
Proposal:
  Recognized By: ["s_rho, xi_rho"]
  Variables: [temp, salt, u, v, zeta, ubar, vbar]
Vectors:
  current: {X: u, Y: v}
Derived:
  s_level: {Formula: [sc_r, s_rho]}
  stretching: {Formula: [Cs_r, Cs_rho]}
  depth:
    Formula: "Vtransform == 2 ? -(zeta + h) * (hc * s_level + h * stretching) / (hc + h)
                              : -(1 + zeta / h) * (hc * s_level + (h - hc) * stretching)"
    Units: m
  floor_depth: {Formula: h + zeta, Units: m}
  between_wet_cells: {Formula: mask_rho == 1}
  sea_water_potential_temperature: {Formula: temp}
  sea_water_practical_salinity: {Formula: salt}
  sea_surface_height_above_geoid: {Formula: zeta}
Variables:
  u: {Mask: mask_u|between_wet_cells}
  v: {Mask: mask_v|between_wet_cells}
  ubar: {Mask: mask_u|between_wet_cells}
  vbar: {Mask: mask_v|between_wet_cells}
  salt: {Lower Bound: 0, Units: psu}
  temp: {Units: degC}
  # Some grid generators call these metres.
  lon_rho: {Units: degrees_east}
  lat_rho: {Units: degrees_north}
  lon_u: {Units: degrees_east}
  lat_u: {Units: degrees_north}
  lon_v: {Units: degrees_east}
  lat_v: {Units: degrees_north}
  lon_psi: {Units: degrees_east}
  lat_psi: {Units: degrees_north}
Quantities:
  model amount:  # mixing, tracers, biology, sediment and ice
    Recognized By: [AKv, AKt, AKs, AKk, AKp, tke, gls, Lscale, "dye_[0-9]*", NO3, NH4, PO4, SiOH, SiOH4, opal, iron,
                    oxygen, TIC, alkalinity, chlorophyll, phytoplankton, nanophytoplankton, diatom, "*zooplankton",
                    detritus, "[LSR]detritus[NC]", "mud_[0-9]*", "sand_[0-9]*", Aice, ice_thickness, snow_thickness]
    Lower Bound: 0
