# FESOM2's restart and output files, with fesom.mesh.diag.nc as the grid file. They hold 0 below the floor and
# within ice shelves.
Ensemble:
  Model: Ocean
  Coordinates: [lon, lat]
  Connectivity: face_nodes|elements
  Mask: node_in_water
  Time: time
Proposal:
  Recognized By: ["FESOM_model=*", "nlevels_nod2D", "nod2, nz1", "node, nz_1"]
  Variables: [temp, salt, ssh, u, v, unod, vnod]
Derived:
  depth: {Formula: [abs(nz1), abs(Z)], Units: m}
  floor_depth: {Formula: abs(zbar_n_bottom), Units: m}
  node_in_water:
    Formula: [level_number < nlevels_nod2D && level_number >= ulevels_nod2D, level_number < nlevels_nod2D]
  element_in_water: {Formula: [level_number < nlevels && level_number >= ulevels, level_number < nlevels]}
  # The layers that move with the surface: none under linfs, the first under zlevel, and most under zstar.
  resting_thickness: {Formula: differences(abs(nz))}
  moving_thickness:
    Formula:
      - "abs(hnode - resting_thickness) > 1e-9 && level_number < nlevels_nod2D - 1 ? resting_thickness : 0"
      - "level_number < nlevels_nod2D - 1 ? hnode : 0"
  sea_water_potential_temperature: {Formula: temp}
  sea_water_practical_salinity: {Formula: salt}
  sea_surface_temperature: {Formula: [first(temp), sst]}  # masked under an ice shelf
  sea_surface_salinity: {Formula: [first(salt), sss]}
  sea_surface_height_above_geoid: {Formula: ssh}
  sea_ice_area_fraction: {Formula: [a_ice, area], Units: "1", Observed As: seaIceFraction}
  # Currents are in the frame of a rotated mesh, unless the file says otherwise.
  geographic: {Formula: "FESOM_autorotate_back_to_geo != 0 || FESOM_force_rotation == 0 ? 1 : nan"}
  eastward_sea_water_velocity: {Formula: [unod * geographic, u * geographic]}
  northward_sea_water_velocity: {Formula: [vnod * geographic, v * geographic]}
Variables:
  # The model computes ssh from hbar in every step, and keeps the water's volume in hnode.
  hbar: {Follows: ssh}
  hnode: {Follows: ssh * moving_thickness / column_sum(moving_thickness)}
  hnode_new: {Follows: hnode}
  # These are the time steps before.
  temp_M1: {Follows: temp}
  temp_M2: {Follows: temp}
  temp_AB: {Follows: temp}
  salt_M1: {Follows: salt, Lower Bound: 0}
  salt_M2: {Follows: salt, Lower Bound: 0}
  salt_AB: {Follows: salt, Lower Bound: 0}
  salt: {Lower Bound: 0}
  u: {Mask: element_in_water}
  v: {Mask: element_in_water}
  area: {Units: "1"}  # the files say %
  a_ice: {Units: "1"}
  hice: {Lower Bound: 0, In Proportion To: area}
  hsnow: {Lower Bound: 0, In Proportion To: area}
Quantities:
  model amount:  # turbulence and ice
    Recognized By: [tke, iwe, uke, m_ice, m_snow]
    Lower Bound: 0
