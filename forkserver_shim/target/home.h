/* home.h: the files that come with the faultline program, in the build tree or installed. */
#ifndef FL_TARGET_HOME_H
#define FL_TARGET_HOME_H

#include "proto/base/error.h"

/* The host path of "bin", "targets", "packages" or anything else in faultline's home, whether it
 * exists or not. The home is the build folder, or PREFIX/lib/faultline. The caller frees it. */
char *fl_home_path(const char *relative);

/* The path of the file that a TARGET argument means, which the caller frees, or NULL. */
char *fl_home_find_target(const char *name, struct fl_error *err);

#endif
