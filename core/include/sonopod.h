/* sonopod: record a CFD run's surface samples as a small model, and get FW-H noise, POD and DMD
 * from it. docs/library.md is the guide; each header below documents its calls. */
#pragma once

#include "sonopod/acoustics.h"
#include "sonopod/checks.h"
#include "sonopod/coherence.h"
#include "sonopod/coupling.h"
#include "sonopod/fail.h"
#include "sonopod/findings.h"
#include "sonopod/fly_over.h"
#include "sonopod/modal.h"
#include "sonopod/model.h"
#include "sonopod/motion.h"
#include "sonopod/output.h"
#include "sonopod/plane.h"
#include "sonopod/recorder.h"
#include "sonopod/shape.h"
#include "sonopod/sides.h"
#include "sonopod/signal.h"
#include "sonopod/sum.h"
#include "sonopod/text_table.h"
