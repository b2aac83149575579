/* Sea water, by UNESCO's Technical Paper 44 (Fofonoff and Millard, 1983) and Saunders (1981). Pressures are in dbar
 * above the atmosphere's, depths in m, latitudes in degrees, temperatures in °C (ITS-90), and salinity is practical. */
#ifndef KAIROS_STATE_SEAWATER_H
#define KAIROS_STATE_SEAWATER_H

double pressure_at_depth(double depth, double latitude);
double depth_at_pressure(double pressure, double latitude);

/* The potential temperature refers to the surface. */
double in_situ_temperature(double potential_temperature, double salinity, double pressure);

#endif
