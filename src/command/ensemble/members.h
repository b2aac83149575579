/* Which files make up the ensemble, and the checks that each is the member that it is taken for. */
#ifndef KAIROS_COMMAND_MEMBERS_H
#define KAIROS_COMMAND_MEMBERS_H

#include "command/ensemble/ensemble.h"

bool find_ensemble_files(struct ensemble *ensemble);

/* That the files which hold a variable are one for each member, and pair with those of the first variable. */
bool check_holders(const struct ensemble *ensemble, const struct variable *variable);

/* That the files which hold none of the variables are not members which lack them. */
bool check_other_files(const struct ensemble *ensemble);

#endif
