# ICON's ocean: output files, and restarts that are a single file, with any file that holds wet_c and depth as a grid
# file. They hold 0 on land. A restart holds two time levels, NAME.TL2 and NAME.TL3, and both are analysed.
Ensemble:
  Model: Ocean
  Coordinates: [clon|elon, clat|elat]
  Connectivity: cells_of_vertex
  Mask: wet_c
  Time: tc_startdate
Proposal:
  Recognized By: ["wet_c, depth", "to, so, ncells, depth", "to.TL2, to.TL3"]
  Variables: [to|T, so|S, u, v, zos|ssh, to.TL2, to.TL3, so.TL2, so.TL3, normal_velocity.TL2, normal_velocity.TL3]
Derived:
  depth: {Formula: depth, Units: m}
  sea_water_potential_temperature: {Formula: [to, to.TL3, to.TL2, T]}
  sea_water_practical_salinity: {Formula: [so, so.TL3, S]}
  sea_surface_height_above_geoid: {Formula: [zos, ssh, zos.TL3]}
  eastward_sea_water_velocity: {Formula: u}
  northward_sea_water_velocity: {Formula: v}
Variables:
  normal_velocity.TL2: {Mask: wet_e}
  normal_velocity.TL3: {Mask: wet_e}
  so.TL2: {Lower Bound: 0}
  to.TL2: {Units: degC}  # the files say C, which is a coulomb
  to.TL3: {Units: degC}
  to: {Units: degC}
Quantities:
  model amount:  # turbulence and ice
    Recognized By: [tke, hi, hs, conc]
    Lower Bound: 0
