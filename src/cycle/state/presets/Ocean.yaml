# What oceans share. A model's preset defines depth, and whichever of these its files do not call by CF's names.
Ensemble:
  Model: CF
Localization:
  Vertical Coordinate: Depth
Observations:
  Metadata: [azimuth, bearing, beam_angle]
Proposal:
  Recognized By: [standard_name=sea_water_*temperature, standard_name=sea_water_*salinity,
                  standard_name=sea_surface_height_above_geoid, standard_name=*sea_water_*velocity]
  RTPS: 0.9
  Vertical Cutoff: 300
Vectors:
  current: {X: sea_water_x_velocity, Y: sea_water_y_velocity}
Derived:
  potential_from_conservative:  # a fit to TEOS-10: within 0.002 K from 32 to 38 g/kg, and 0.01 K from 2 to 42
    Formula: -6.4995e-4 + 4.326e-3 * excess_salinity + 1.1147e-4 * excess_salinity^2
      + conservative_temperature * (1.0013657 + 1.454e-3 * excess_salinity - 1.3724e-6 * excess_salinity^2
      - conservative_temperature * (5.782e-5 + 5.1822e-6 * excess_salinity + 2.0731e-7 * conservative_temperature))
    Units: degC
  conservative_temperature: {Formula: sea_water_conservative_temperature, Units: degC}
  excess_salinity: {Formula: [sea_water_absolute_salinity - 35, "0.165"]}
  sea_water_potential_temperature:
    Formula: [sea_water_potential_temperature, potential_from_conservative]
    Units: degC
    Observed As: waterPotentialTemperature
  sea_water_practical_salinity:
    Formula: [sea_water_practical_salinity, sea_water_salinity, sea_water_absolute_salinity * 35 / 35.16504]
    Units: psu
    Observed As: [salinity, SALINITY, "*_SALINITY"]
  sea_water_temperature:  # in situ; salinity hardly matters to it
    Formula:
      - in_situ_temperature(sea_water_potential_temperature, sea_water_practical_salinity, pressure_at_depth(depth, latitude))
      - in_situ_temperature(sea_water_potential_temperature, 35, pressure_at_depth(depth, latitude))
    Units: degC
    Observed As: [waterTemperature, ARGO_TEMPERATURE, FLOAT_TEMPERATURE, DRIFTER_TEMPERATURE, GLIDER_TEMPERATURE,
                  MOORING_TEMPERATURE, BOTTLE_TEMPERATURE, "*CTD_TEMPERATURE", STD_TEMPERATURE, "?BT_TEMPERATURE",
                  APB_TEMPERATURE, ADCP_TEMPERATURE, FERRYBOX_TEMPERATURE]
  sea_surface_temperature:
    Formula: [top(sea_water_potential_temperature), sea_surface_temperature]
    Units: degC
    Observed As: [seaSurfaceTemperature, SATELLITE_*_SST, OI_SEA_SURFACE_TEMPERATURE]
  sea_surface_salinity:
    Formula: [top(sea_water_practical_salinity), sea_surface_salinity]
    Units: psu
    Observed As: [seaSurfaceSalinity, SATELLITE_SSS]
  sea_surface_height_above_geoid:
    Formula: sea_surface_height_above_geoid
    Units: m
    Observed As: [absoluteDynamicTopography, SEA_SURFACE_HEIGHT, SATELLITE_SSH]
  eastward_sea_water_velocity:
    Formula: [eastward_sea_water_velocity, current_east]
    Units: m/s
    Observed As: [waterZonalVelocity, U_CURRENT_COMPONENT, "*_U_CURRENT_COMPONENT"]
  northward_sea_water_velocity:
    Formula: [northward_sea_water_velocity, current_north]
    Units: m/s
    Observed As: [waterMeridionalVelocity, V_CURRENT_COMPONENT, "*_V_CURRENT_COMPONENT"]

  # An HF radar's beam, clockwise from the north. DART's beam_angle runs anticlockwise from the east.
  beam_angle: {Formula: beam_angle, Units: degree}
  beam_azimuth: {Formula: [azimuth, bearing, 90 - beam_angle], Units: degree}
  radial_current:  # at the surface, and away from the radar
    Formula: top(eastward_sea_water_velocity) * sin(beam_azimuth * _pi / 180)
      + top(northward_sea_water_velocity) * cos(beam_azimuth * _pi / 180)
    Units: m/s
    Observed As: [HFRADAR_RADIAL_VELOCITY, radial_sea_water_velocity_away_from_instrument]
