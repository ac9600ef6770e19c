#pragma once
#include <stdlib.h>
#define K(name, usual)                                                              \
    ({                                                                              \
        static long value_ = -1;                                                    \
        if (value_ < 0)                                                             \
            value_ = getenv("K_" name) ? strtol(getenv("K_" name), 0, 0) : (usual); \
        value_;                                                                     \
    })
