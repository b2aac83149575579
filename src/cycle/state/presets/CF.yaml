# The defaults for all data sets. Every other preset builds on this one.
Outlier Threshold: 10
Inflation:
  Inflate Unobserved: false
Observations:
  Duplicates: Drop
  Reach: Cell
Proposal:
  RTPS: 0.7
Derived:
  salinity_for_freezing:
    Formula: [sea_water_practical_salinity, sea_water_salinity, sea_water_absolute_salinity, sea_surface_salinity]
    Units: psu
  freezing_point_at_the_surface:  # by UNESCO's Technical Paper 44; without a salinity, that of 35 psu
    Formula:
      - -0.0575 * salinity_for_freezing + 1.710523e-3 * abs(salinity_for_freezing)^1.5
        - 2.154996e-4 * salinity_for_freezing^2
      - "-1.922"
    Units: degC
Quantities:
  sea temperature:
    Recognized By: [sea_water_temperature, sea_water_potential_temperature, sea_water_conservative_temperature,
                    sea_surface_temperature, sea_surface_foundation_temperature, sea_surface_subskin_temperature]
    Units: degC
    Lower Bound: -2
    Freezing Point: [freezing_point_at_the_surface - 7.53e-4 * depth, freezing_point_at_the_surface, "-1.922"]
    Largest Event: 20
    Sensor Error: 0.005
    Minimum Error: 0.5
  salinity:
    Recognized By: [sea_*_salinity, units=psu, units=pss-78]
    Units: psu
    Lower Bound: 0
    Largest Event: 30
    Sensor Error: 0.01
    Minimum Error: 0.1
  sea level:  # altimeters and tide gauges have other zeros than a model
    Recognized By: [sea_surface_height*, sea_surface_elevation*, absoluteDynamicTopography, seaSurfaceHeight*]
    Units: m
    Largest Event: 15
    Minimum Error: 0.1
    Bias: Mean
  temperature:
    Recognized By: [air_temperature*, air_potential_temperature, virtual_temperature, surface_temperature,
                    units=K, units=kelvin, units=degK, units=*celsius, units=deg*C]
    Units: K
    Largest Event: 30
  speed:
    Recognized By: ["*ward_wind*", "[xy]_wind", "*_velocity", units=m/s, units=m s-1, "units=m s?*-1"]
    Units: m/s
    Largest Event: 100
  fraction:
    Recognized By: ["*_area_fraction", "*_area_fraction_*", "*_albedo", relative_humidity, volume_fraction_of_*,
                    units=%, units=percent, units=(0 - 1)]
    Units: "1"
    Lower Bound: 0
    Upper Bound: 1
    Largest Event: 2
  mass fraction:
    Recognized By: [specific_humidity*, "*_mixing_ratio", mass_fraction_of_*,
                    units=*g/kg, units=*g kg-1, "units=*g kg?*-1*", units=g/g]
    Units: kg/kg
    Lower Bound: 0
    Upper Bound: 1
    Largest Event: 0.1
  amount:  # tracers, and all else that cannot be negative in any units
    Recognized By: [mole_fraction_of_*, mole_concentration_of_*, mass_concentration_of_*, number_concentration_of_*,
                    moles_of_*, atmosphere_mass_content_of_*, atmosphere_mole_content_of_*,
                    atmosphere_optical_thickness_*, mass_content_of_*, precipitation_amount, precipitation_flux,
                    lwe_precipitation_rate, lwe_thickness_of_precipitation_amount, rainfall_*, snowfall_*,
                    surface_snow_amount, surface_snow_thickness, lwe_thickness_of_surface_snow_amount,
                    sea_ice_thickness, sea_ice_amount, sea_ice_volume, cell_thickness, ocean_mixed_layer_thickness*,
                    wind_speed, sea_water_speed, "*_wave_significant_height", leaf_area_index,
                    specific_turbulent_kinetic_energy*, units=*mol/mol, units=*mol mol-1, "units=pp[mbt]",
                    "units=pp[mbt]v", units=*mol*m-3, units=*mol*/m3, units=*mol/kg, units=*mol kg-1, units=mg*m-3,
                    units=mg*/m3]
    Lower Bound: 0
