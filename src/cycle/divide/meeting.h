/* Where observations meet that are to be compared with one another: duplicates, and those of one cell for thinning or
 * for a superobservation. All that have the same meeting place go to the same rank. */
#ifndef KAIROS_DIVIDE_MEETING_H
#define KAIROS_DIVIDE_MEETING_H

#include "describe/describe.h"

/* Rounded to single precision, as some formats keep it, and with one longitude for each meridian. */
void rounded_position(const struct description *description, const struct observation *observation, double position[2]);

/* The pixels of a gridded product are averaged over each of the model's cells, unless the settings give another. */
bool is_merged_by_model_cell(const struct match *match);

/* The middle of the observation's cell, or else its own rounded position. On the sphere the cells lie in bands of
 * latitude, each with as many as fit. */
void meeting_place(const struct description *description, const struct observation *observation, double position[2]);

double middle_of_cell(double value, double size);

#endif
