#pragma once

// The whole public interface.

#include "fewrun/accuracy.hpp"
#include "fewrun/audit.hpp"
#include "fewrun/backtest.hpp"
#include "fewrun/calibration.hpp"
#include "fewrun/compare.hpp"
#include "fewrun/error.hpp"
#include "fewrun/estimate.hpp"
#include "fewrun/json.hpp"
#include "fewrun/live.hpp"
#include "fewrun/parallel.hpp"
#include "fewrun/plan.hpp"
#include "fewrun/proxy.hpp"
#include "fewrun/proxy_calibration.hpp"
#include "fewrun/runs.hpp"
#include "fewrun/session.hpp"
#include "fewrun/show.hpp"
#include "fewrun/sources.hpp"
#include "fewrun/summaries.hpp"
#include "fewrun/task_flags.hpp"
#include "fewrun/terminal.hpp"
