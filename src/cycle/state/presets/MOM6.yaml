# MOM6's restart and history files, with the static file as the grid file. lonh and lath are only nominal.
# Under USE_CONTEMP_ABSSAL a restart has the same names as without it, so the user sets teos10 to 1.
Ensemble:
  Model: Ocean
  Coordinates: [geolon, geolat]
  Mask: wet
  Time: ["*coupler.res", "*ocean_solo.res", Time]
Proposal:
  Recognized By: ["Temp, h, Layer", "lath, lonh, Layer", "thetao, xh, yh", "xh, yh, zl", "xh, yh, z_l", "xq, yh, zl",
                  "xq, yh, z_l", "xh, yq, zl", "xh, yq, z_l"]
  Variables: [Temp|thetao|temp|bigthetao|contemp, Salt|so|salt|absso|abssalt, u|uo, v|vo]
Vectors:
  current: {X: [u, uo], Y: [v, vo]}
Derived:
  thickness: {Formula: [h, thkcello], Units: m}
  depth:  # what a vanished layer holds means nothing; zl and Layer serve only if they are in metres
    Formula:
      - z_l
      - "thickness > 0.01 ? midpoints(running_sum(thickness)) : nan"
      - "differences(e) < -0.01 ? first(e) - midpoints(e) : nan"
      - zl
      - Layer
    Units: m
  floor_depth: {Formula: [column_sum(thickness), first(e) - last(e)], Units: m}
  between_wet_cells: {Formula: wet == 1}
  conservative_temperature: {Formula: [bigthetao, contemp, "teos10 ? Temp : 0"]}
  absolute_salinity: {Formula: [absso, abssalt]}
  excess_salinity: {Formula: [absolute_salinity - 35, Salt - 35, "0.165"]}
  sea_water_potential_temperature:
    Formula: ["teos10 ? potential_from_conservative : Temp", Temp, thetao, temp, potential_from_conservative]
  sea_water_practical_salinity:
    Formula: ["Salt * (teos10 ? 35 / 35.16504 : 1)", Salt, so, salt, absolute_salinity * 35 / 35.16504]
  sea_surface_temperature: {Formula: [top(sea_water_potential_temperature), tos, SST]}
  sea_surface_salinity: {Formula: [top(sea_water_practical_salinity), sos, SSS]}
  sea_surface_height_above_geoid: {Formula: [ave_ssh, sfc, zos, SSH]}
Variables:
  u: {Coordinates: [geolon_u, geolat_u], Mask: wet_u|between_wet_cells}
  v: {Coordinates: [geolon_v, geolat_v], Mask: wet_v|between_wet_cells}
  uo: {Coordinates: [geolon_u, geolat_u], Mask: wet_u|between_wet_cells}
  vo: {Coordinates: [geolon_v, geolat_v], Mask: wet_v|between_wet_cells}
  u2: {Follows: u, Coordinates: [geolon_u, geolat_u], Mask: wet_u|between_wet_cells}
  v2: {Follows: v, Coordinates: [geolon_v, geolat_v], Mask: wet_v|between_wet_cells}
  Salt: {Lower Bound: 0, Units: psu}
  so: {Lower Bound: 0}
  salt: {Lower Bound: 0}
  absso: {Lower Bound: 0}
  abssalt: {Lower Bound: 0}
  # If the thicknesses are analysed, the barotropic solver's surface and their mean over a step must agree with them.
  h: {Lower Bound: 1e-10}
  h2: {Follows: h, Lower Bound: 1e-10}
  sfc: {Follows: column_sum(h)}
  p_bot: {Follows: column_sum(h)}
Quantities:
  model amount:  # turbulence and passive tracers
    Recognized By: [MEKE, "MEKE_K[hu]", Kd_shear, Kv_shear, MLD, hML, h_ML, frazil, age, "CFC_1[12]", "CFC1[12]",
                    "dye[0-9]*"]
    Lower Bound: 0
