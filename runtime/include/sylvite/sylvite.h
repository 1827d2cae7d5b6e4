/* Sylvite's C interface. Functions return a status; sylvite_last_error() explains a failure. */
#ifndef SYLVITE_SYLVITE_H
#define SYLVITE_SYLVITE_H

#include "sylvite/bf16.h"
#include "sylvite/convert.h"
#include "sylvite/coo.h"
#include "sylvite/core.h"
#include "sylvite/pow.h"
#include "sylvite/rms_norm.h"
#include "sylvite/shuffle.h"
#include "sylvite/sqsum.h"

#endif
